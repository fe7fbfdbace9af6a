#include "tests/unit/unit.h"

#include "user/model/describe.h"
#include "user/model/graveyard.h"
#include "user/model/headline.h"
#include "user/model/model.h"

#include <signal.h>
#include <sys/param.h>

enum { MB = 1000000 };

/* One worker with one site, in one look. */
struct sample {
    uint64_t id;
    int64_t heap;
    uint64_t rss;
    uint32_t space;
    double born; /* 0 if it was there at the start */
    struct worker_exit exit;
};

static struct stack *stack_of(uint64_t key, const struct frame *fields, size_t count)
{
    frame_list frames = {0};

    for (size_t i = 0; i < count; i++)
        vec_push(&frames, frame_create(&fields[i]));
    struct stack *stack = stack_create(key, CUT_NONE, &frames);
    vec_for_each (frame, &frames)
        frame_release(*frame);
    vec_free(&frames);
    return stack;
}

static void observe(struct model *model, double time, const struct sample *samples)
{
    struct observation observation = {.time = time};

    for (const struct sample *sample = samples; sample->id; sample++) {
        struct worker_reading reading = {
            .facts = {.id = sample->id,
                      .pid = (pid_t)sample->id,
                      .command = must_strdup("job"),
                      .exit = sample->exit,
                      .space = sample->space,
                      .since = sample->born,
                      .seen_from_start = sample->born > 0,
                      .rss_bytes = sample->rss + MB,
                      .footprint.anonymous = (int64_t)sample->rss + MB}};

        /* In two halves, as when two threads race to add a site. */
        for (int half = 0; half < 2 && sample->heap > 0; half++)
            vec_push(&reading.sites, (struct site_reading){stack_of(1, NULL, 0), HEAP_PLACE, false,
                                                           sample->heap / 2, .live_count = 1});
        vec_push(&observation.workers, reading);
    }
    model_observe(model, &observation);
    observation_free(&observation);
}

#define OBSERVE(model, time, ...) observe(model, time, (struct sample[]){__VA_ARGS__, {0}})

/* Destroys the model, which the snapshot must outlive. */
static struct snapshot *conclude(struct model *model)
{
    struct snapshot *snapshot = model_snapshot(model, true);

    model_destroy(model);
    return snapshot;
}

static void steady_growth_outranks_size_and_has_its_rate(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});

    for (int64_t tick = 0; tick < 3000; tick += 1 + tick % 3)
        OBSERVE(model, (double)tick, {1, .heap = 9000LL * MB}, {2, .heap = tick * 2 * MB},
                {3, .rss = tick * MB});
    struct snapshot *snapshot = conclude(model);
    struct worker_picture **workers = snapshot->workers.items;

    assert_int_equal(workers[0]->facts.id, 2);
    assert_int_equal(workers[0]->sites.count, 1);
    assert_near(workers[0]->sites.items[0].bytes_per_second, 2 * MB, 1);
    assert_in_range(workers[0]->growth_bytes, 55 * 2 * MB, 60 * 2 * MB);
    assert_near(workers[1]->rss_bytes_per_second, MB, 1);
    assert_int_equal(workers[2]->heap_bytes_per_second, 0);
    assert_int_equal(workers[2]->growth_bytes, 0);
    snapshot_destroy(snapshot);
}

static void start_up_and_tear_down_are_no_part_of_a_rate(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});

    OBSERVE(model, 10.2, {1, .heap = 2, .born = 10});
    OBSERVE(model, 11.2, {1, .heap = 50LL * MB, .born = 10});
    OBSERVE(model, 12.2, {1, .heap = 51LL * MB, .born = 10});
    OBSERVE(model, 13.2, {1, .heap = 2, .born = 10, .exit = {EXITED, 0}});
    struct snapshot *snapshot = conclude(model);

    assert_near(snapshot->workers.items[0]->heap_bytes_per_second, MB, 1);
    assert_int_equal(snapshot->workers.items[0]->heap_bytes, 2);
    snapshot_destroy(snapshot);
}

static void a_slow_leak_outranks_a_heavy_start_up(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});

    /* The second loads 300 MB in its first three seconds. */
    for (int64_t tick = 1; tick <= 10; tick++)
        OBSERVE(model, (double)tick + 1, {1, .heap = tick * 10000},
                {2, .heap = MIN(tick, 3) * 100 * MB, .rss = MIN(tick, 3) * 100 * MB, .born = 1});
    struct snapshot *snapshot = conclude(model);

    assert_int_equal(snapshot->workers.items[0]->growth_bytes, 100000);
    assert_int_equal(snapshot->workers.items[1]->growth_bytes, 0);
    snapshot_destroy(snapshot);
}

static void exec_starts_the_history_afresh(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});

    OBSERVE(model, 0, {1, .heap = 100LL * MB});
    OBSERVE(model, 2, {1, .heap = MB, .space = 2, .born = 1});
    OBSERVE(model, 3, {1, .heap = MB, .space = 2, .born = 1});
    struct snapshot *snapshot = conclude(model);

    assert_int_equal(snapshot->workers.count, 1);
    assert_int_equal(snapshot->workers.items[0]->heap_bytes_per_second, 0);
    snapshot_destroy(snapshot);
}

static void an_exited_worker_yields_its_rank_after_a_minute_unless_killed(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});

    OBSERVE(model, 1, {1, .heap = 100LL * MB, .exit = {EXITED, 0}}, {2, .heap = 2},
            {3, .heap = MB, .exit = {KILLED_BY_SIGNAL, SIGKILL}});
    struct snapshot *soon = model_snapshot(model, false);
    OBSERVE(model, 62, {2, .heap = 2});
    struct snapshot *later = conclude(model);

    assert_int_equal(soon->workers.items[0]->facts.id, 1);
    assert_int_equal(later->workers.items[0]->facts.id, 3);
    assert_int_equal(later->workers.items[2]->facts.id, 1);
    assert_int_equal(later->workers.items[2]->heap_bytes, 100 * MB);
    snapshot_destroy(soon);
    snapshot_destroy(later);
}

static void the_large_and_the_killed_are_not_forgotten(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_EXACT, .budget = 1});
    size_t kept = 0;

    OBSERVE(model, 1, {1, .heap = MB, .exit = {EXITED, 0}},
            {2, .exit = {KILLED_BY_SIGNAL, SIGKILL}});
    for (uint64_t id = 3; id <= MOST_EXITED_WORKERS + 50; id++)
        OBSERVE(model, 2, {id, .heap = 10, .exit = {EXITED, 0}});
    struct snapshot *snapshot = conclude(model);

    vec_for_each (worker, &snapshot->workers)
        kept += (*worker)->facts.id <= 2;
    assert_int_equal(kept, 2);
    assert_int_equal(snapshot->workers.count, MOST_EXITED_WORKERS);
    assert_int_equal(snapshot->blind_spots.items[0].kind, BLIND_WORKERS_FORGOTTEN);
    assert_int_equal(snapshot->blind_spots.items[0].count, 50);
    snapshot_destroy(snapshot);
}

static void a_site_is_headlined_by_the_code_that_asked(void **state)
{
    static const struct frame FRAMES[] = {
        {.function = "operator new(unsigned long)", .module = "libstdc++.so.6"},
        {.function = "allocate", .file = "/usr/include/c++/12/bits/new_allocator.h", .line = 137},
        {.function = "Cache::add(int)", .file = "/src/cache.cc", .line = 41},
        {.module = "libfoo.so", .address = 0x1a2b},
    };
    struct site site = {stack_of(1, FRAMES, ARRAY_SIZE(FRAMES)), .estimated = true,
                        .live_bytes = 3LL * MB, .live_count = 1200, .bytes_per_second = 2000};

    assert_new_string(describe_site(&site),
                      "  +2.0 kB/s   ~3.0 MB     1,200  Cache::add(int) (cache.cc:41)");
    assert_new_string(describe_frame(&FRAMES[3]), "libfoo.so+0x1a2b");
    stack_release(site.stack);
}

static void long_names_lose_what_is_in_their_brackets(void **state)
{
    assert_new_string(headline_name("std::vector<int>::push_back(int const&)"),
                      "std::vector<int>::push_back(int const&)");
    assert_new_string(
        headline_name("c10::wrap<c10::Fn<at::Tensor (long)>, c10::List<long, bool> >::"
                      "operator()(c10::Kernel*, long) const"),
        "c10::wrap<...>::operator()(...) const");
    assert_new_string(
        headline_name("a_rather_long_namespace::Stream::operator<<(unsigned long long)"),
        "a_rather_long_namespace::Stream::operator<<(...)");
}

RUN_TESTS(TEST(long_names_lose_what_is_in_their_brackets),
          TEST(steady_growth_outranks_size_and_has_its_rate),
          TEST(start_up_and_tear_down_are_no_part_of_a_rate), TEST(exec_starts_the_history_afresh),
          TEST(a_slow_leak_outranks_a_heavy_start_up),
          TEST(an_exited_worker_yields_its_rank_after_a_minute_unless_killed),
          TEST(the_large_and_the_killed_are_not_forgotten),
          TEST(a_site_is_headlined_by_the_code_that_asked))
