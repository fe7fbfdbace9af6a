/* Findings, from made-up observations. */
#include "tests/unit/unit.h"

#include "user/base/text.h"
#include "user/model/model.h"

#include <signal.h>
#include <string.h>

static const double MB = 1e6;
static const double LOOK_SECONDS = 0.25;

/* One worker in one look. Its heap has two lines. */
struct look {
    uint64_t id;
    double born; /* 0 if it was there at the start */
    double resident;
    double lines[2];
    uint64_t unknown_frees;
    uint32_t code_files;
    bool has_no_allocator;
    double heap_pages;
    double shared_mappings;
    double copied_pages;
    struct footprint sharing;
    struct worker_exit exit;
    struct tracing tracing;
};

static struct stack *stack_at(int line, uint64_t caller)
{
    struct frame fields = {
        .function = line ? "second" : "first", .file = "job.c", .line = 41 + line};
    frame_list frames = {0};

    vec_push(&frames, frame_create(&fields));
    struct stack *stack = stack_create(2 * caller + (uint64_t)line, CUT_NONE, &frames);
    frame_release(frames.items[0]);
    vec_free(&frames);
    return stack;
}

static void add_ledger(struct worker_reading *reading, enum domain domain, double bytes)
{
    if (bytes > 0)
        vec_push(&reading->sites, (struct site_reading){stack_at(0, 2),
                                                        {NULL, domain, DEVICE_HOST},
                                                        domain_is_pages(domain),
                                                        .live_bytes = (int64_t)bytes,
                                                        .live_count = 1});
}

static struct worker_reading reading_of(const struct look *look)
{
    int64_t resident = (int64_t)(100 * MB + look->resident);
    struct worker_reading reading = {.facts = {.id = look->id,
                                               .pid = (pid_t)look->id,
                                               .command = must_format("job %d", (int)look->id),
                                               .exit = look->exit,
                                               .since = look->born,
                                               .seen_from_start = look->born > 0,
                                               .code_files = look->code_files,
                                               .rss_bytes = (uint64_t)resident,
                                               .footprint = look->sharing,
                                               .limit = {LIMIT_CGROUP, 8000000000, 3440000000, 1},
                                               .tracing = look->tracing,
                                               .unknown_frees = look->unknown_frees}};

    blind_spots_add(&reading.facts.blind_spots, BLIND_NO_ALLOCATOR, look->has_no_allocator, NULL);
    reading.facts.footprint.anonymous = reading.facts.footprint.writable = resident;
    add_ledger(&reading, DOMAIN_PAGES_HEAP, look->heap_pages);
    add_ledger(&reading, DOMAIN_PAGES_COPIED, look->copied_pages);
    add_ledger(&reading, DOMAIN_MMAP_SHARED, look->shared_mappings);
    /* Each line is reached by two callers. */
    for (int site = 0; site < 4; site++) {
        if (look->lines[site % 2] > 0)
            vec_push(&reading.sites,
                     (struct site_reading){stack_at(site % 2, (uint64_t)site / 2), HEAP_PLACE,
                                           .live_bytes = (int64_t)look->lines[site % 2] / 2,
                                           .live_count = 1});
    }
    vec_for_each (site, &reading.sites) {
        double interval =
            site->place.domain == DOMAIN_HEAP ? (double)look->tracing.sample_bytes : 0;
        double bytes = (double)site->live_bytes;

        site->estimated |= interval > 0;
        site->error_bytes = (int64_t)sampling_error(bytes * interval, bytes / fmax(interval, 1));
    }
    return reading;
}

/* `job` gives the one worker that runs at a time. The caller destroys the result. */
static struct snapshot *watch(double seconds, struct look (*job)(double time))
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_AUTO, .budget = 0.1});

    for (int step = 0; step * LOOK_SECONDS <= seconds; step++) {
        struct observation observation = {.time = step * LOOK_SECONDS};
        struct look look = job(observation.time);

        if (look.id != 0)
            vec_push(&observation.workers, reading_of(&look));
        model_observe(model, &observation);
        observation_free(&observation);
    }
    struct snapshot *snapshot = model_snapshot(model, true);
    model_destroy(model);
    return snapshot;
}

static void assert_verdict(double seconds, struct look (*job)(double), enum verdict verdict)
{
    struct snapshot *snapshot = watch(seconds, job);

    assert_string_equal(verdict_name(snapshot->verdict), verdict_name(verdict));
    snapshot_destroy(snapshot);
}

static void assert_finding(double seconds, struct look (*job)(double), const char *summary)
{
    struct snapshot *snapshot = watch(seconds, job);

    assert_int_equal(snapshot->findings.count, 1);
    assert_string_equal(snapshot->findings.items[0].summary, summary);
    snapshot_destroy(snapshot);
}

static struct look plain_leak(double time)
{
    return (struct look){4312, .resident = 2 * MB * time, .lines = {2 * MB * time, 5 * MB}};
}

static void a_plain_leak_is_called_within_15_seconds(void **state)
{
    assert_verdict(5, plain_leak, VERDICT_TOO_EARLY);
    assert_finding(12, plain_leak,
                   "Worker 4312 leaks 2.0 MB/s in first (job.c:41); the cgroup's 8.0 GB limit is "
                   "38 minutes away.");
}

static struct look cache_turning_over(double time)
{
    return (struct look){1, .lines = {20 * MB * time}, .unknown_frees = (uint64_t)(100 * time)};
}

static struct look leak_beside_cache(double time)
{
    struct look look = cache_turning_over(time);

    look.resident = look.lines[1] = MB * time;
    return look;
}

static void the_kernel_overrules_a_biased_ledger(void **state)
{
    assert_verdict(60, cache_turning_over, VERDICT_HEALTHY);
    assert_finding(60, leak_beside_cache,
                   "Worker 1 leaks 1.0 MB/s in second (job.c:42); the cgroup's 8.0 GB limit is 76 "
                   "minutes away.");
}

static struct look leak_that_stops(double time)
{
    return plain_leak(fmin(time, 20));
}

static struct look leak_that_is_killed(double time)
{
    struct look look = plain_leak(time);

    look.exit = time == 20 ? (struct worker_exit){KILLED_BY_SIGNAL, SIGKILL} : look.exit;
    return time <= 20 ? look : (struct look){0};
}

static void a_finding_ends_with_the_growth_but_outlives_its_worker(void **state)
{
    assert_verdict(35, leak_that_stops, VERDICT_HEALTHY);
    assert_finding(600, leak_that_is_killed,
                   "Worker 4312 leaks 2.0 MB/s in first (job.c:41), until the end (SIGKILL).");
}

static struct look slow_imports(double time)
{
    double bytes = 10 * MB * fmin(time, 20);

    return (struct look){1, 0.01, bytes, {bytes}, .code_files = (uint32_t)fmin(time / 2, 10)};
}

static void a_long_start_up_is_not_growth(void **state)
{
    assert_verdict(19, slow_imports, VERDICT_TOO_EARLY);
    assert_verdict(31, slow_imports, VERDICT_HEALTHY);
}

/* Each lives for 5 s, of which the first is start-up. */
static struct look generation(double time, double rate, bool frees_at_exit)
{
    double age = fmod(time, 5);
    bool exits = age == 5 - LOOK_SECONDS;
    struct look look = {1 + (uint64_t)(time / 5), time - age + 0.01,
                        .exit = {exits ? EXITED : STILL_RUNNING, 0}};

    look.lines[0] = exits && frees_at_exit ? 0 : rate * age;
    look.lines[1] = 50 * MB * fmin(age, 1);
    look.resident = rate * age + look.lines[1];
    return look;
}

static struct look leaky_generations(double time)
{
    return generation(time, MB, false);
}

static struct look healthy_generations(double time)
{
    return generation(time, 0, false);
}

static struct look tidy_generations(double time)
{
    return generation(time, MB, true);
}

static void restarts_hide_only_what_is_kept(void **state)
{
    assert_verdict(12, leaky_generations, VERDICT_TOO_EARLY);
    assert_finding(
        16, leaky_generations,
        "Workers of `job 1` leak 1.0 MB/s in first (job.c:41); restarts are hiding this.");
    assert_verdict(62, healthy_generations, VERDICT_HEALTHY);
    assert_verdict(62, tidy_generations, VERDICT_HEALTHY);
}

static struct look one_hasty_generation(double time)
{
    return generation(time, time >= 5 && time < 10 ? 3 * MB : MB, false);
}

static void one_generation_does_not_sway_the_rate(void **state)
{
    assert_finding(
        21, one_hasty_generation,
        "Workers of `job 1` leak 1.0 MB/s in first (job.c:41); restarts are hiding this.");
}

/* A window from 10 to 13 s leaves 100 kB of a leak and 50 MB of a cache. */
static struct look busy_leak(double time)
{
    struct look look = {1, .resident = MB * (time - fmin(fmax(time - 10, 0), 3))};

    look.tracing.state = time >= 10 && time < 13 ? TRACING_WINDOW : TRACING_PAUSED;
    if (time >= 13) {
        look.tracing = (struct tracing){TRACING_PAUSED, .window_time = 13, .window_growth = 100000};
        look.lines[0] = 50 * MB;
        look.lines[1] = 0.1 * MB;
    }
    return look;
}

static void a_window_names_the_line_and_the_kernel_the_rate(void **state)
{
    const char *summary = "Worker 1 leaks about 1.0 MB/s in second (job.c:42); the cgroup's 8.0 GB "
                          "limit is 76 minutes away.";

    assert_verdict(12, busy_leak, VERDICT_LOOKING);
    for (int seconds = 14; seconds < 40; seconds += 3)
        assert_finding(seconds, busy_leak, summary);
}

static struct look fragmenting(double time)
{
    return (struct look){1, .resident = MB * time, .heap_pages = MB * time};
}

static struct look unprobed(double time)
{
    struct look look = fragmenting(time);

    look.has_no_allocator = true;
    return look;
}

static struct look window_between_jobs(double time)
{
    struct look look = fragmenting(time);

    look.tracing = (struct tracing){TRACING_PAUSED, .window_time = time >= 12 ? 12 : 0};
    return look;
}

/* The first spell of growth had a window. The second starts long after that has ended. */
static struct look second_spell(double time)
{
    struct look look = busy_leak(fmin(time, 15));

    look.heap_pages = MB * fmax(time - 60, 0);
    look.resident += look.heap_pages;
    return look;
}

static void assert_kind(double seconds, struct look (*job)(double), enum finding_kind kind,
                        enum domain domain)
{
    struct snapshot *snapshot = watch(seconds, job);

    assert_int_equal(snapshot->findings.count, 1);
    assert_int_equal(snapshot->findings.items[0].kind, kind);
    assert_int_equal(snapshot->findings.items[0].place.domain, domain);
    snapshot_destroy(snapshot);
}

static void an_empty_ledger_counts_only_if_it_has_looked(void **state)
{
    assert_kind(20, fragmenting, FINDING_FRAGMENTATION, DOMAIN_HEAP);
    assert_kind(20, unprobed, FINDING_LEAK, DOMAIN_PAGES_HEAP);
    assert_kind(20, window_between_jobs, FINDING_LEAK, DOMAIN_PAGES_HEAP);
    assert_kind(100, second_spell, FINDING_LEAK, DOMAIN_PAGES_HEAP);
}

static void assert_split(struct look (*job)(double), double live, bool is_undivided)
{
    struct snapshot *snapshot = watch(10, job);
    const struct split *split = &snapshot->workers.items[0]->split;

    assert_near(split->parts[PART_LIVE_HEAP], live, 100);
    assert_near(split->total, live, 100);
    assert_int_equal(split->heap_is_undivided, is_undivided);
    snapshot_destroy(snapshot);
}

/* At the first look, the kernel's figure is older than the ledger's. */
static struct look quick_start(double time)
{
    return (struct look){1, 0.01, time > 0 ? 20 * MB : 0, .lines = {120 * MB}};
}

static void the_split_claims_only_what_was_seen(void **state)
{
    assert_split(quick_start, 120 * MB, false);
    assert_split(unprobed, 10 * MB, true);
}

static void evidence_says_which_of_several_workers_it_is_from(void **state)
{
    struct model *model = model_create(0, 0, (struct tracing_policy){MODE_AUTO, .budget = 0.1});

    for (int step = 0; step * LOOK_SECONDS <= 12; step++) {
        struct observation observation = {.time = step * LOOK_SECONDS};

        for (uint64_t id = 1; id <= 2; id++) {
            double bytes = (double)id * MB * observation.time;
            vec_push(&observation.workers,
                     reading_of(&(struct look){id, .resident = bytes, .lines = {bytes}}));
        }
        model_observe(model, &observation);
        observation_free(&observation);
    }
    struct snapshot *snapshot = model_snapshot(model, true);
    const struct finding *finding = &snapshot->findings.items[0];

    assert_near(finding->bytes_per_second, 3 * MB, 0.01 * MB);
    assert_true(text_starts_with(finding->evidence.items[0], "In worker 2, it has grown"));
    snapshot_destroy(snapshot);
    model_destroy(model);
}

static struct tracing sampled_every(double bytes)
{
    return (struct tracing){TRACING_SAMPLED, .is_gated = true, .sample_bytes = (uint64_t)bytes};
}

/* The samples come in clumps, and the first line touches the pages that the second one keeps. */
static struct look sampled_leak(double time)
{
    double kept = 0.4 * MB * time;

    return (struct look){1, .resident = kept, .lines = {0, floor(kept / (4 * MB)) * 4 * MB},
                         .heap_pages = kept, .tracing = sampled_every(MB)};
}

static void few_samples_give_the_line_and_the_kernel_the_rate(void **state)
{
    assert_verdict(15, sampled_leak, VERDICT_LOOKING);
    assert_finding(35, sampled_leak,
                   "Worker 1 leaks about 400 kB/s in second (job.c:42); the cgroup's 8.0 GB limit "
                   "is 3 hours away.");
}

/* The interval is fine only at the end, which must not pass for having been so all along. */
static struct look growth_without_samples(double time)
{
    return (struct look){1, .resident = 0.4 * MB * time, .heap_pages = 0.4 * MB * time,
                         .tracing = sampled_every(time < 45 ? 8 * MB : 0.1 * MB)};
}

static void too_few_samples_do_not_prove_fragmentation(void **state)
{
    struct snapshot *snapshot = watch(55, growth_without_samples);

    assert_int_equal(snapshot->findings.count, 1);
    assert_int_equal(snapshot->findings.items[0].kind, FINDING_LEAK);
    assert_non_null(strstr(snapshot->findings.items[0].next_step, "--mode exact"));
    snapshot_destroy(snapshot);
}

/* The gate does not report the frees of blocks from before its time. */
static struct look cache_behind_late_gate(double time)
{
    return (struct look){1, .lines = {20 * MB * time},
                         .tracing = {TRACING_EXACT, .is_gated = true}};
}

static void a_cache_that_turns_over_behind_the_gate_is_no_leak(void **state)
{
    assert_verdict(30, cache_behind_late_gate, VERDICT_HEALTHY);
}

static struct look leak_with_holes(double time)
{
    return (struct look){1, .resident = 4 * MB * time, .lines = {2 * MB * time},
                         .heap_pages = 4 * MB * time};
}

static void the_holes_between_leaked_blocks_belong_to_the_leak(void **state)
{
    assert_finding(20, leak_with_holes,
                   "Worker 1 leaks 4.0 MB/s in first (job.c:41); the cgroup's 8.0 GB limit is "
                   "19 minutes away.");
}

/* The more segments there are, the longer a search takes, and the longer the wait for the next. */
static double last_search(double time)
{
    return time < 1 ? time : exp2(floor(log2(time)));
}

static struct look seldom_read_segments(double time)
{
    return (struct look){1, .shared_mappings = 2 * MB * time,
                         .sharing = {.segments = (int64_t)(2 * MB * last_search(time)),
                                     .segments_are_stale = time > last_search(time)}};
}

static struct look seldom_read_copies(double time)
{
    double walked = time - fmod(time, 10);

    return (struct look){1, .copied_pages = 2 * MB * time,
                         .sharing = {.inherited = (int64_t)(100 * MB - 2 * MB * walked),
                                     .inherited_is_stale = time > walked}};
}

static void assert_growth(double seconds, struct look (*job)(double), enum finding_kind kind)
{
    struct snapshot *snapshot = watch(seconds, job);

    assert_int_equal(snapshot->findings.count, 1);
    assert_int_equal(snapshot->findings.items[0].kind, kind);
    assert_in_range(snapshot->findings.items[0].bytes_per_second, 1.95 * MB, 2.05 * MB);
    snapshot_destroy(snapshot);
}

static void seldom_readings_give_the_right_rate(void **state)
{
    for (int seconds = 22; seconds < 45; seconds++) {
        assert_growth(seconds, seldom_read_segments, FINDING_SHARED_MEMORY);
        assert_growth(seconds, seldom_read_copies, FINDING_COPY_ON_WRITE);
    }
}

static struct look segments_that_stop(double time)
{
    struct look look = seldom_read_segments(fmin(time, 40));

    look.sharing.segments_are_stale = time > last_search(time);
    return look;
}

static struct look untouched_shared_mapping(double time)
{
    struct look look = seldom_read_segments(time);

    look.shared_mappings += time > 40 ? 1e5 * MB : 0;
    return look;
}

static void assert_memory(double seconds, struct look (*job)(double), double bytes)
{
    struct snapshot *snapshot = watch(seconds, job);

    assert_int_equal(snapshot->workers.items[0]->memory_bytes, (int64_t)bytes);
    snapshot_destroy(snapshot);
}

static void between_readings_rate_and_ledger_limit_each_other(void **state)
{
    assert_memory(60, segments_that_stop, 100 * MB + 2 * MB * 40);
    assert_memory(60, untouched_shared_mapping, 100 * MB + 2 * MB * 60);
}

/* The fourth has a window, which all but stops it for the third quarter of its life. */
static struct look busy_generations(double time)
{
    struct look look = generation(time, MB, false);
    double age = fmod(time, 5);

    look.heap_pages = MB * age;
    look.lines[0] = look.lines[1] = 0;
    look.tracing.state = TRACING_PAUSED;
    if (look.id != 4 || age < 2.5)
        return look;
    look.lines[0] = 1e5;
    if (age < 4) {
        look.heap_pages = 2.5 * MB;
        look.resident = 52.5 * MB;
        look.tracing.state = TRACING_WINDOW;
    } else {
        look.tracing.window_time = 19;
        look.tracing.window_growth = 100000;
    }
    return look;
}

static void a_life_that_its_window_slowed_still_names_the_line(void **state)
{
    struct snapshot *snapshot = watch(21, busy_generations);

    assert_int_equal(snapshot->findings.count, 1);
    assert_int_equal(snapshot->findings.items[0].place.domain, DOMAIN_HEAP);
    assert_int_equal(snapshot->findings.items[0].bytes_per_second, MB);
    snapshot_destroy(snapshot);
}

static struct look sawtooth_with_a_gap(double time)
{
    double bytes = 5 * MB * fmod(time, 2);

    return (struct look){time < 21 || time > 29, .resident = bytes, .lines = {MB + bytes}};
}

static void a_finding_outlasts_a_gap_in_the_looks(void **state)
{
    for (int step = 0; step < 40; step++)
        assert_verdict(29.25 + step * LOOK_SECONDS, sawtooth_with_a_gap, VERDICT_GROWING);
}

RUN_TESTS(TEST(a_finding_outlasts_a_gap_in_the_looks),
          TEST(a_life_that_its_window_slowed_still_names_the_line),
          TEST(one_generation_does_not_sway_the_rate), TEST(seldom_readings_give_the_right_rate),
          TEST(between_readings_rate_and_ledger_limit_each_other),
          TEST(the_holes_between_leaked_blocks_belong_to_the_leak),
          TEST(few_samples_give_the_line_and_the_kernel_the_rate),
          TEST(too_few_samples_do_not_prove_fragmentation),
          TEST(a_cache_that_turns_over_behind_the_gate_is_no_leak),
          TEST(the_split_claims_only_what_was_seen),
          TEST(evidence_says_which_of_several_workers_it_is_from),
          TEST(an_empty_ledger_counts_only_if_it_has_looked),
          TEST(a_plain_leak_is_called_within_15_seconds),
          TEST(the_kernel_overrules_a_biased_ledger),
          TEST(a_finding_ends_with_the_growth_but_outlives_its_worker),
          TEST(a_long_start_up_is_not_growth), TEST(restarts_hide_only_what_is_kept),
          TEST(a_window_names_the_line_and_the_kernel_the_rate))
