/* The governor, against simulated workers. */
#include "tests/unit/unit.h"

#include "user/trace/governor.h"

#include <stdlib.h>

enum { TICKS_IN_MINUTE = 600, TICKS = 20 * TICKS_IN_MINUTE };

static const struct tracing_policy AUTO = {MODE_AUTO, .budget = 0.1};

/* The shares of its time that each family takes while it is on. */
struct load {
    double heap;
    double pools;
    bool grows;
    double samples;
};

struct trial {
    struct governor governor;
    struct newcomers newcomers;
    struct spending spending;
    double now;
    int ticks;
    double costs[TICKS];
};

static struct trial trial;

static void begin(struct tracing_policy policy, bool is_newcomer)
{
    trial = (struct trial){.now = 1000};
    governor_init(&trial.governor, policy, is_newcomer ? &trial.newcomers : NULL, trial.now);
}

static void pass(double seconds, struct load load)
{
    for (long left = lround(seconds / GOVERNOR_TICK_SECONDS); left > 0; left--) {
        enum heap_phase phase = trial.governor.heap;
        double heap = phase == HEAP_IGNORED ? 0 : load.heap * (phase == HEAP_RECORDING ? 1 : 0.9);
        double pools = trial.governor.pools_are_paused ? 0 : load.pools;
        double scale = GOVERNOR_TICK_SECONDS / fmax(heap + pools, 1);

        trial.spending.costs[COST_HEAP] += heap * scale;
        trial.spending.costs[COST_SAMPLES] += load.samples * scale;
        trial.spending.costs[COST_CALLS] += pools * scale;
        trial.costs[trial.ticks++] = (heap + pools) * scale;
        trial.now += GOVERNOR_TICK_SECONDS;
        if (load.grows)
            governor_wish(&trial.governor, WISH_WINDOW);
        governor_tick(&trial.governor, &trial.newcomers, trial.now, &trial.spending);
    }
}

static double worst_minute(void)
{
    double sum = 0;
    double worst = 0;

    for (int tick = 0; tick < trial.ticks; tick++) {
        sum +=
            trial.costs[tick] - (tick >= TICKS_IN_MINUTE ? trial.costs[tick - TICKS_IN_MINUTE] : 0);
        worst = fmax(worst, sum / 60);
    }
    return worst;
}

static enum tracing_state state_now(void)
{
    struct tracing tracing;

    governor_describe(&trial.governor, &tracing);
    return tracing.state;
}

static void any_worker_over_its_budget_is_paused_within_half_a_second(void **state)
{
    for (int percent = 12; percent <= 100; percent += 8) {
        begin(AUTO, false);
        pass(0.5, (struct load){.heap = percent / 100.0});
        assert_int_equal(state_now(), TRACING_PAUSED);
    }
}

static void a_cheap_worker_and_a_start_up_stay_exact(void **state)
{
    begin(AUTO, true);
    pass(0.2, (struct load){.heap = 1});
    pass(600, (struct load){.heap = 0.08});
    assert_int_equal(state_now(), TRACING_EXACT);
    assert_near(trial.governor.phase_start, 1000, 0);
    assert_near(trial.governor.overhead, 0.08, 0.001);
}

static void a_busy_healthy_worker_loses_under_two_percent(void **state)
{
    for (int percent = 12; percent <= 100; percent += 8) {
        begin(AUTO, false);
        pass(1200, (struct load){percent / 100.0, .pools = percent / 100.0});
        assert_true(worst_minute() <= 0.02);
    }
}

static void the_budget_holds_over_any_minute_of_any_load(void **state)
{
    unsigned short seed[3] = {1, 2, 3};

    for (int round = 0; round < 200; round++) {
        struct tracing_policy policy = {MODE_AUTO, .budget = 0.02 + 0.2 * erand48(seed)};

        begin(policy, round % 2);
        while (trial.ticks < TICKS / 2) {
            struct load load = {.grows = erand48(seed) < 0.7};

            load.heap = pow(erand48(seed), 3);
            load.pools = pow(erand48(seed), 6);
            pass(0.1 + 30 * pow(erand48(seed), 4), load);
        }
        assert_true(worst_minute() <= policy.budget);
    }
}

static void a_growing_worker_gets_a_window_that_drains(void **state)
{
    begin(AUTO, false);
    pass(10, (struct load){.heap = 1});
    pass(0.5, (struct load){1, .grows = true});
    assert_int_equal(trial.governor.heap, HEAP_RECORDING);
    pass(1, (struct load){1, .grows = true});
    assert_int_equal(trial.governor.heap, HEAP_FREES_ONLY);
    pass(2, (struct load){1, .grows = true});
    assert_int_equal(state_now(), TRACING_PAUSED);
    assert_true(trial.governor.window_time > 1010);
}

static void a_window_that_proves_cheap_stays_on(void **state)
{
    begin(AUTO, false);
    pass(1, (struct load){.heap = 1});
    pass(4, (struct load){0.01, .grows = true});
    assert_int_equal(state_now(), TRACING_EXACT);
}

static void only_the_family_that_costs_is_paused(void **state)
{
    begin(AUTO, false);
    pass(5, (struct load){0.01, .pools = 0.5});
    assert_true(trial.governor.pools_are_paused && state_now() == TRACING_EXACT);
    begin(AUTO, false);
    pass(5, (struct load){0.5, .pools = 0.01});
    assert_true(!trial.governor.pools_are_paused && state_now() == TRACING_PAUSED);
}

static void a_pin_overrides_the_mode_until_it_is_taken_out(void **state)
{
    begin((struct tracing_policy){MODE_LIGHT, .budget = 0.1}, false);
    pass(120, (struct load){1, .pools = 1, .grows = true});
    assert_true(worst_minute() <= 0.02 && state_now() == TRACING_LIGHT);
    governor_wish(&trial.governor, WISH_PIN);
    pass(30, (struct load){.heap = 1});
    assert_int_equal(state_now(), TRACING_EXACT);
    governor_wish(&trial.governor, WISH_UNPIN);
    assert_int_equal(state_now(), TRACING_LIGHT);
}

static void many_short_busy_workers_share_one_budget(void **state)
{
    struct newcomers newcomers = {0};
    double total = 0;

    for (int worker = 0; worker < TICKS_IN_MINUTE; worker++) {
        double born = 1000 + worker * 0.1;
        struct spending spending = {0};

        governor_init(&trial.governor, AUTO, &newcomers, born);
        spending.costs[COST_HEAP] = trial.governor.heap == HEAP_RECORDING ? 0.09 : 0;
        total += spending.costs[COST_HEAP];
        governor_retire(&trial.governor, &newcomers, born + 0.1, &spending);
    }
    assert_true(total > 0 && total <= 0.02 * 60);
}

static void the_gates_own_burst_pauses_nothing(void **state)
{
    begin(AUTO, false);
    pass(1, (struct load){.samples = 0.5});
    assert_int_equal(state_now(), TRACING_EXACT);
    assert_true(trial.governor.overhead > 0.1);

    pass(0.5, (struct load){.heap = 0.5, .samples = 0.01});
    assert_int_equal(state_now(), TRACING_PAUSED);
    governor_wish(&trial.governor, WISH_GATE);
    assert_int_equal(state_now(), TRACING_EXACT);
}

static void a_gate_that_has_lost_its_pace_is_paused(void **state)
{
    begin(AUTO, false);
    pass(7.2, (struct load){.samples = 0.8});
    assert_int_equal(state_now(), TRACING_PAUSED);
}

/* It takes all of its start-up, and more, to spend the burst. */
static void a_newcomer_that_waits_for_a_processor_owes_its_burst_too(void **state)
{
    begin(AUTO, true);
    while (trial.governor.heap == HEAP_RECORDING) {
        trial.spending.waited += 0.9 * GOVERNOR_TICK_SECONDS;
        pass(GOVERNOR_TICK_SECONDS, (struct load){.heap = 0.1});
    }
    assert_true(trial.now >= 1002);
    assert_near(trial.newcomers.debt, trial.spending.costs[COST_HEAP], 0.001);
}

static void a_worker_that_gets_busy_later_owes_nothing(void **state)
{
    begin(AUTO, true);
    pass(3, (struct load){.heap = 0.01});
    pass(1, (struct load){.heap = 1});
    assert_int_equal(state_now(), TRACING_PAUSED);
    assert_near(trial.newcomers.debt, 0, 0);
}

/* Its survivors would be the start-up's blocks, and its growth the whole worker. */
static void a_start_up_never_passes_for_a_window(void **state)
{
    begin(AUTO, true);
    while (trial.governor.heap == HEAP_RECORDING)
        pass(GOVERNOR_TICK_SECONDS, (struct load){1, .grows = true});
    assert_int_equal(trial.governor.heap, HEAP_IGNORED);
    pass(0.5, (struct load){1, .grows = true});
    assert_int_equal(state_now(), TRACING_WINDOW);
}

RUN_TESTS(TEST(a_newcomer_that_waits_for_a_processor_owes_its_burst_too),
          TEST(a_worker_that_gets_busy_later_owes_nothing),
          TEST(a_start_up_never_passes_for_a_window), TEST(a_gate_that_has_lost_its_pace_is_paused),
          TEST(the_gates_own_burst_pauses_nothing),
          TEST(any_worker_over_its_budget_is_paused_within_half_a_second),
          TEST(a_cheap_worker_and_a_start_up_stay_exact),
          TEST(a_busy_healthy_worker_loses_under_two_percent),
          TEST(the_budget_holds_over_any_minute_of_any_load),
          TEST(a_growing_worker_gets_a_window_that_drains),
          TEST(a_window_that_proves_cheap_stays_on), TEST(only_the_family_that_costs_is_paused),
          TEST(a_pin_overrides_the_mode_until_it_is_taken_out),
          TEST(many_short_busy_workers_share_one_budget))
