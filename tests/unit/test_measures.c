/* Where a fork's growth is counted from, when its first look comes late. */
#include "tests/unit/unit.h"

#include "user/model/measures.h"

enum { MB = 1000000 };

/* A fork of a 64 MB parent, in MB. */
struct first_look {
    bool seen_from_start;
    int64_t inherited;
    int64_t fresh;
    int64_t copied_by_ledger;
};

static struct split split_at(struct first_look look)
{
    struct footprint footprint = {.anonymous = (64 + look.fresh) * MB,
                                  .inherited = look.inherited * MB};
    struct worker_picture picture = {.facts = {.seen_from_start = look.seen_from_start,
                                               .is_fork = true,
                                               .rss_bytes = (uint64_t)footprint.anonymous,
                                               .tracing.state = TRACING_PAUSED,
                                               .footprint = footprint}};
    struct measures measures = {0};

    vec_push(&picture.sites, (struct site){.place.domain = DOMAIN_PAGES_COPIED,
                                           .live_bytes = look.copied_by_ledger * MB});
    vec_push(&picture.sites,
             (struct site){.place.domain = DOMAIN_PAGES_HEAP, .live_bytes = look.fresh * MB});
    measures_take(&measures, &picture, true);
    vec_free(&picture.sites);
    return picture.split;
}

static void assert_split(struct first_look look, int64_t copied, int64_t heap)
{
    struct split split = split_at(look);

    assert_int_equal(split.parts[PART_COPY_ON_WRITE], copied * MB);
    assert_int_equal(split.parts[PART_LIVE_HEAP], heap * MB);
    assert_int_equal(split.total, (copied + heap) * MB);
}

static void what_it_did_before_is_growth(void **state)
{
    assert_split((struct first_look){true, .inherited = 48, .fresh = 8, .copied_by_ledger = 16}, 16,
                 8);
}

static void the_kernel_limits_a_ledger_that_was_read_later(void **state)
{
    assert_split((struct first_look){true, .inherited = 60, .copied_by_ledger = 16}, 4, 0);
}

static void what_its_parent_let_go_of_is_not_growth(void **state)
{
    assert_split((struct first_look){true, .inherited = 0, .fresh = 8}, 0, 8);
}

static void one_that_was_there_before_counts_from_its_first_look(void **state)
{
    assert_split((struct first_look){false, .inherited = 48, .fresh = 8, .copied_by_ledger = 16}, 0,
                 0);
}

RUN_TESTS(TEST(what_it_did_before_is_growth), TEST(the_kernel_limits_a_ledger_that_was_read_later),
          TEST(what_its_parent_let_go_of_is_not_growth),
          TEST(one_that_was_there_before_counts_from_its_first_look))
