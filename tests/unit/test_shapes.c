/* Seeded property tests of the trend code. They print the rates that docs/findings.md gives. */
#include "tests/unit/unit.h"

#include "user/model/shape.h"

#include <stdio.h>

static const double MB = 1e6;
static const double RUN_SECONDS = 300;
static const double JUDGEMENT_SECONDS = 1.2;

/* The environment's SHAPE_SEEDS asks for more. */
enum { DEFAULT_SEEDS = 40 };

struct source {
    unsigned short seed[3];
    double time;
    double step;  /* since the sample before */
    double scale; /* from 0 to 1, fixed for one run */
    double state;
};

static double uniform(struct source *source)
{
    return erand48(source->seed);
}

static double normal(struct source *source)
{
    double radius = sqrt(-2 * log(1 - uniform(source)));

    return radius * cos(2 * M_PI * uniform(source));
}

static double white_noise(struct source *source)
{
    return 5 * MB * normal(source);
}

/* Has a deviation of 5 MB, and forgets where it was in 2 to 20 seconds. */
static double wander(struct source *source)
{
    double kept = exp(-source->step / (2 + 18 * source->scale));

    source->state = source->state * kept + sqrt(1 - kept * kept) * white_noise(source);
    return source->state;
}

static double spikes(struct source *source)
{
    return uniform(source) < 0.1 ? 200 * MB * uniform(source) : 0;
}

static double warm_up(struct source *source)
{
    return -300 * MB * exp(-source->time / (1 + 9 * source->scale)) + white_noise(source) / 50;
}

static double one_step(struct source *source)
{
    return (source->time > 5 + 200 * source->scale ? 100 * MB : 0) + white_noise(source) / 5;
}

/* A training step of 0.1 to 1 s, which builds up and then frees. */
static double quick_cycle(struct source *source)
{
    return 100 * MB * fmod(source->time / (0.1 + 0.9 * source->scale), 1);
}

static double clean_leak(struct source *source)
{
    return MB * source->time;
}

static double noisy_leak(struct source *source)
{
    return clean_leak(source) + white_noise(source);
}

static double wandering_leak(struct source *source)
{
    return clean_leak(source) + wander(source);
}

static double spiky_leak(struct source *source)
{
    return clean_leak(source) + spikes(source);
}

static double stair_leak(struct source *source)
{
    double period = 1 + 9 * source->scale;

    return MB * period * floor(source->time / period);
}

static double leak_after_warm_up(struct source *source)
{
    return clean_leak(source) + warm_up(source);
}

static double sawtooth(struct source *source)
{
    return 10 * MB * fmod(source->time, 2 + 28 * source->scale);
}

static double leak_under_sawtooth(struct source *source)
{
    return clean_leak(source) + 10 * MB * fmod(source->time, 2 + 3 * source->scale);
}

struct outcome {
    double first_steady; /* confirmed by two judgements in a row, as a finding is; or 0 */
    double steady_seconds;
    bool had_teeth;
    struct shape last;
};

static struct outcome run(double (*value)(struct source *), unsigned seed)
{
    struct source source = {.seed = {(unsigned short)(seed * 40503), (unsigned short)seed, 77}};
    struct series series = {0};
    struct outcome outcome = {0};
    double next_judgement = 0;

    uniform(&source);
    source.scale = uniform(&source);
    while (source.time < RUN_SECONDS) {
        series_add(&series, source.time, 1000 * MB + value(&source));
        if (source.time >= next_judgement) {
            struct shape shape = shape_of(&series, 0);
            bool is_confirmed = shape.kind == outcome.last.kind;

            if (is_confirmed && shape.kind == SHAPE_STEADY && outcome.first_steady == 0)
                outcome.first_steady = source.time;
            outcome.steady_seconds +=
                is_confirmed && shape.kind == SHAPE_STEADY ? JUDGEMENT_SECONDS : 0;
            outcome.had_teeth |= is_confirmed && shape.kind == SHAPE_SAWTOOTH;
            outcome.last = shape;
            next_judgement = source.time + JUDGEMENT_SECONDS;
        }
        source.step = 0.15 + 0.1 * uniform(&source);
        source.time += source.step;
    }
    series_clear(&series);
    return outcome;
}

static unsigned seeds(void)
{
    const char *wanted = getenv("SHAPE_SEEDS");

    return wanted ? (unsigned)strtoul(wanted, NULL, 10) : DEFAULT_SEEDS;
}

static void check_healthy(const char *name, double (*value)(struct source *), double most_share)
{
    unsigned alarms = 0;
    double seconds = 0;

    for (unsigned seed = 1; seed <= seeds(); seed++) {
        struct outcome outcome = run(value, seed);

        alarms += outcome.first_steady != 0 || outcome.had_teeth;
        seconds += outcome.steady_seconds;
    }
    printf("%-20s false alarms in %u of %u runs, for %.2f%% of the time\n", name, alarms, seeds(),
           100 * seconds / RUN_SECONDS / seeds());
    assert_true(alarms <= most_share * seeds());
}

static void check_leak(const char *name, double (*value)(struct source *), double latest)
{
    unsigned misses = 0;
    double sum = 0;
    double slowest = 0;

    for (unsigned seed = 1; seed <= seeds(); seed++) {
        struct outcome outcome = run(value, seed);

        misses += outcome.last.kind != SHAPE_STEADY || fabs(outcome.last.rate / MB - 1) > 0.15;
        sum += outcome.first_steady;
        slowest = fmax(slowest, outcome.first_steady);
    }
    printf("%-20s missed in %u of %u runs; found after %.0f s on average, %.0f s at most\n", name,
           misses, seeds(), sum / seeds(), slowest);
    assert_true(misses <= 0.05 * seeds() && slowest <= latest);
}

#define CHECK(check, value, bound) check(#value, value, bound)

static void healthy_series_raise_few_alarms(void **state)
{
    CHECK(check_healthy, white_noise, 0);
    CHECK(check_healthy, spikes, 0);
    CHECK(check_healthy, warm_up, 0);
    CHECK(check_healthy, one_step, 0);
    CHECK(check_healthy, quick_cycle, 0.05);
    CHECK(check_healthy, wander, 0.15);
}

static void leaks_are_found_with_their_rate(void **state)
{
    CHECK(check_leak, clean_leak, 12);
    CHECK(check_leak, spiky_leak, 20);
    CHECK(check_leak, noisy_leak, 90);
    CHECK(check_leak, wandering_leak, 150);
    CHECK(check_leak, stair_leak, 90);
    CHECK(check_leak, leak_after_warm_up, 90);
    CHECK(check_leak, leak_under_sawtooth, 200);
}

static void a_sawtooth_has_its_ramp_and_its_peak(void **state)
{
    for (unsigned seed = 1; seed <= seeds(); seed++) {
        struct shape shape = run(sawtooth, seed).last;

        assert_int_equal(shape.kind, SHAPE_SAWTOOTH);
        assert_near(shape.rate, 10 * MB, 1.5 * MB);
        assert_near(shape.peak - 1000 * MB, shape.period * 10 * MB, shape.period * 1.5 * MB);
    }
}

static void a_month_is_bounded_and_a_new_leak_still_shows(void **state)
{
    const int month = 30 * 86400;
    struct series series = {0};

    for (int second = 0; second < month; second += 20)
        series_add(&series, second, 100 * MB + 300.0 * second + (second == 86400 ? 5000 * MB : 0));
    assert_near(shape_of(&series, 0).rate, 300, 15);
    curve drawn = series_curve(&series);
    int64_t peak = 0;

    assert_in_range(drawn.count, 40, MOST_CURVE_POINTS);
    vec_for_each (point, &drawn) {
        assert_true(point == drawn.items || point->time > point[-1].time);
        peak = point->bytes > peak ? point->bytes : peak;
    }
    assert_true(peak > 5000 * MB);
    for (int second = 0; second < 30; second++)
        series_add(&series, month + second, 100 * MB + 300.0 * month + second * MB);
    assert_near(shape_of(&series, 0).rate, MB, 0.15 * MB);
    vec_free(&drawn);
    series_clear(&series);
}

static void a_leak_that_stops_is_withdrawn(void **state)
{
    struct series series = {0};

    for (int second = 0; second < 3600 + 120; second++)
        series_add(&series, second, fmin(second, 3600) * MB);
    assert_int_equal(shape_of(&series, 0).kind, SHAPE_WARM_UP);
    series_clear(&series);
}

/* A life of 4 s, seen at these times and at its start. */
static enum shape_kind life_seen_at(const double *times, size_t count, double rate, double step)
{
    struct series series = {0};

    series_add(&series, 1, 20 * MB + rate);
    for (const double *time = times; time < times + count; time++)
        series_add(&series, *time, 20 * MB + rate * *time + (*time > 3 ? step : 0));
    enum shape_kind kind = shape_of_life(&series, 2, false).kind;

    series_clear(&series);
    return kind;
}

static void gaps_between_looks_do_not_make_a_life_flat(void **state)
{
    static const double UNEVEN[] = {2.1, 2.3, 4};

    assert_int_equal(life_seen_at(UNEVEN, 3, MB, 0), SHAPE_STEADY);
    assert_int_equal(life_seen_at(UNEVEN, 3, 0, 5 * MB), SHAPE_FLAT);
    assert_int_equal(life_seen_at(UNEVEN + 1, 2, MB, 0), SHAPE_TOO_EARLY);
    assert_int_equal(life_seen_at(UNEVEN + 1, 2, 0, 0), SHAPE_FLAT);
    assert_int_equal(life_seen_at(UNEVEN + 2, 1, MB, 0), SHAPE_TOO_EARLY);
}

RUN_TESTS(TEST(gaps_between_looks_do_not_make_a_life_flat), TEST(healthy_series_raise_few_alarms),
          TEST(leaks_are_found_with_their_rate), TEST(a_sawtooth_has_its_ramp_and_its_peak),
          TEST(a_leak_that_stops_is_withdrawn), TEST(a_month_is_bounded_and_a_new_leak_still_shows))
