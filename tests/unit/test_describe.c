#include "tests/unit/unit.h"

#include "user/model/describe.h"

static void a_worker_row_has_memory_and_the_cost_of_tracing(void **state)
{
    struct worker_picture worker = {
        .facts = {.pid = 42, .command = "/usr/bin/python3 a/b.py", .rss_bytes = 1},
        .growth_bytes = 3000,
        .memory_bytes = 5000000,
        .memory_bytes_per_second = 2000,
    };

    worker.facts.tracing = (struct tracing){TRACING_PAUSED, .overhead = 0.004};
    assert_new_string(describe_worker(&worker),
                      "     42  +3.0 kB   5.0 MB  +2.0 kB/s  paused   <1% running  python3 a/b.py");
    assert_new_string(describe_no_sites(&worker),
                      "Its heap is not traced now, since that would exceed the budget.");
    worker.facts.tracing = (struct tracing){TRACING_EXACT, .is_pinned = true, .overhead = 0.62};
    assert_string_equal(describe_tracing(&worker.facts.tracing).text, "pinned   62%");
}

static void sites_outside_the_heap_are_tagged(void **state)
{
    struct stack stack = {0};
    struct site site = {&stack, {.domain = DOMAIN_MMAP}, .resident_bytes = 2000};

    assert_new_string(describe_site_tags(&site), "[mmap, ~2.0 kB resident] ");
    site.place.domain = DOMAIN_MMAP_SHARED;
    assert_new_string(describe_site_tags(&site), "[mmap shared] ");
    site.place.domain = DOMAIN_PAGES_COPIED;
    stack.cut = CUT_NO_RULE;
    assert_new_string(describe_site_tags(&site), "[pages copy-on-write] [cut] ");
    site = (struct site){&stack, HEAP_PLACE, .error_bytes = 1500000};
    assert_new_string(describe_site_tags(&site), "[+-1.5 MB] [cut] ");
}

static void what_a_window_left_has_its_time(void **state)
{
    struct worker_picture worker = {.facts = {.pid = 42, .tracing.window_time = 65}};

    assert_new_string(describe_sites_heading(&worker),
                      "       RATE      LIVE    BLOCKS  "
                      "WHERE (worker 42; heap as of the window at 1m05s)");
}

RUN_TESTS(TEST(a_worker_row_has_memory_and_the_cost_of_tracing),
          TEST(sites_outside_the_heap_are_tagged), TEST(what_a_window_left_has_its_time))
