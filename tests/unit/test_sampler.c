/* The gate's sampler and its set of blocks, against the truth over many seeds. */
#include "tests/unit/unit.h"

#include "gate/blocks.h"
#include "gate/sampler.h"
#include "user/base/tracing.h"

enum { SEEDS = 200, INTERVAL = 1 << 19 };

struct estimate {
    double bytes;
    double variance;
    double samples;
};

/* As the gate does for each block. */
static void allocate(struct gate_thread *thread, uint64_t size, uint64_t next_interval,
                     struct estimate *estimate)
{
    if (sampler_lets_pass(thread, size))
        return;
    uint64_t weight = sampler_weigh(thread, size);
    double bytes = (double)(weight * size) / WEIGHT_ONE;

    sampler_arm(thread, next_interval);
    estimate->bytes += bytes;
    if (weight != 0 && weight != WEIGHT_ONE) {
        estimate->variance += bytes * bytes;
        estimate->samples++;
    }
}

static struct gate_thread seeded(uint64_t seed, uint64_t interval)
{
    struct gate_thread thread = {.random = seed * 0x2545f4914f6cdd1d};

    sampler_arm(&thread, interval);
    return thread;
}

/* The blocks of interest alternate with others, in a rhythm that a fixed stride would fall for. */
static struct estimate estimate_of(uint64_t seed, uint64_t size, uint64_t count,
                                   bool varies_interval)
{
    struct gate_thread thread = seeded(seed, INTERVAL);
    struct estimate wanted = {0}, other = {0};

    for (uint64_t i = 0; i < count; i++) {
        uint64_t interval = varies_interval ? INTERVAL >> (uint64_t)wanted.samples % 4 : INTERVAL;

        allocate(&thread, size, interval, &wanted);
        allocate(&thread, 48, interval, &other);
    }
    return wanted;
}

static void check_size(uint64_t size, bool varies_interval)
{
    uint64_t count = 20ULL * INTERVAL / (size + GATE_FINEST_BYTES) + 10;
    double truth = (double)(size * count);
    double sum = 0, squares = 0;
    int within_bounds = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct estimate estimate = estimate_of(seed, size, count, varies_interval);
        double error = estimate.bytes - truth;

        sum += error;
        squares += error * error;
        within_bounds += fabs(error) <= sampling_error(estimate.variance, estimate.samples);
    }
    assert_true(fabs(sum) <= 3.5 * sqrt(squares));
    assert_true(fabs(sum) / SEEDS <= truth * 0.04);
    assert_true(within_bounds >= SEEDS * 92 / 100);
}

static void estimates_are_unbiased_and_their_bounds_hold(void **state)
{
    for (uint64_t size = 16; size <= 16 << 20; size *= 4) {
        check_size(size, false);
        check_size(size + size / 3, true);
    }
}

static void large_blocks_are_always_taken_as_they_are(void **state)
{
    struct gate_thread thread = seeded(1, (uint64_t)GATE_FINEST_BYTES << COARSEST_LEVEL);
    struct estimate estimate = {0};

    for (int i = 0; i < 1000; i++)
        allocate(&thread, GATE_LARGE_BYTES, thread.interval, &estimate);
    assert_near(estimate.bytes, 1000.0 * GATE_LARGE_BYTES, 0);
    assert_near(estimate.variance, 0, 0);
}

static void the_finest_interval_takes_even_an_empty_block(void **state)
{
    struct gate_thread thread = seeded(1, GATE_FINEST_BYTES);

    for (int i = 0; i < 1000; i++) {
        assert_false(sampler_lets_pass(&thread, 0));
        assert_int_equal(sampler_weigh(&thread, 0), WEIGHT_ONE);
        sampler_arm(&thread, GATE_FINEST_BYTES);
    }
}

/* A job allocates a byte in each cycle, and a sample costs it 20,000. */
static void samples_keep_to_their_pace(void **state)
{
    const struct gate_settings settings = {GATE_FINEST_BYTES, 100};
    uint64_t now = 1, paid_until = 0, spent = 0;

    while (now < 300000000000) {
        now += sampler_interval(settings, paid_until > now ? paid_until - now : 0, 0) + 20000;
        paid_until = sampler_pay(paid_until, now, 20000, settings.pace);
        spent += 20000;
    }
    assert_near((double)spent / (double)now, 0.01, 0.0005);
}

static void a_crowded_set_coarsens_the_interval(void **state)
{
    const struct gate_settings settings = {GATE_FINEST_BYTES, 100};

    assert_int_equal(sampler_interval(settings, 0, UNCROWDED_BLOCKS), GATE_FINEST_BYTES);
    assert_int_equal(sampler_interval(settings, 0, UNCROWDED_BLOCKS + 3 * CROWDING_STEP), 128);
    assert_int_equal(sampler_interval((struct gate_settings){4096, 100}, 0, 0), 4096);
    assert_int_equal(sampler_interval((struct gate_settings){4096, 0}, 1ULL << 40, 60000), 16);
}

static void no_free_is_missed_however_full_the_set(void **state)
{
    AUTO_FREE struct gate_blocks *blocks = must_calloc(1, sizeof(*blocks));
    const uint64_t count = 3 << GATE_BLOCK_BITS;

    for (uint64_t i = 1; i <= count; i++)
        blocks_add(blocks, i * 48, false);
    for (uint64_t i = 1; i <= count; i++)
        assert_int_equal(blocks_remove(blocks, i * 48), REMOVED_SMALL);
    assert_int_equal(blocks->small_count, 0);
}

static void only_sampled_blocks_are_reported(void **state)
{
    AUTO_FREE struct gate_blocks *blocks = must_calloc(1, sizeof(*blocks));

    for (uint64_t i = 1; i <= 8000; i++)
        blocks_add(blocks, i * 32, i == 7);
    for (uint64_t i = 1; i <= 100000; i++)
        assert_int_equal(blocks_remove(blocks, i * 32 + 16), REMOVED_NOTHING);
    assert_int_equal(blocks_remove(blocks, 7 * 32ULL), REMOVED_LARGE);
    assert_int_equal(blocks_remove(blocks, 7 * 32ULL), REMOVED_NOTHING);
    assert_int_equal(blocks->small_count, 7999);
}

RUN_TESTS(TEST(estimates_are_unbiased_and_their_bounds_hold),
          TEST(large_blocks_are_always_taken_as_they_are),
          TEST(the_finest_interval_takes_even_an_empty_block), TEST(samples_keep_to_their_pace),
          TEST(a_crowded_set_coarsens_the_interval), TEST(no_free_is_missed_however_full_the_set),
          TEST(only_sampled_blocks_are_reported))
