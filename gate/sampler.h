/*
 * Chooses blocks by a Poisson process over the bytes that a thread allocates.
 * Integers only, since the target's floating-point state is its own.
 */
#pragma once

#include "gate/abi.h"

#include <stdbool.h>

#define COARSEST_LEVEL 21

/* A thread takes a closer look this often at least, so that a finer interval soon applies. */
#define LONGEST_COUNTDOWN (256 << 10)

/* With more small blocks than this live, the interval doubles for every further step. */
#define UNCROWDED_BLOCKS 8192
#define CROWDING_STEP 1024

/* In cycles of cost. A quiet job saves up for a burst, which is then seen in full. */
#define MOST_CREDIT (200ULL * GATE_CYCLES_PER_LEVEL)

/* A sample that seems to take longer was preempted. */
#define LONGEST_SAMPLE_CYCLES 400000

#define FRACTION_BITS 8

_Static_assert(LONGEST_COUNTDOWN < GATE_LARGE_BYTES, "a large block must get the closer look");

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* SplitMix64. */
static inline uint64_t sampler_random(struct gate_thread *thread)
{
    uint64_t bits = thread->random += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* -log2 of a uniform number, with 32 bits of fraction. Squaring yields 16; the rest are uniform. */
static inline uint64_t negative_log2(uint64_t random)
{
    uint64_t zeroes = (uint64_t)__builtin_clzll(random | 1 << 16);
    uint64_t mantissa = (random | 1 << 16) << zeroes >> 32;
    uint64_t fraction = 0;

    for (int bit = 0; bit < 16; bit++) {
        uint64_t square = mantissa * mantissa;
        uint64_t carry = square >> 63;

        fraction = fraction << 1 | carry;
        mantissa = square >> (31 + carry);
    }
    return ((zeroes + 1) << 32) - (fraction << 16 | (random & 0xffff));
}

/* An exponential distance, in 256ths of a byte. */
static inline uint64_t sampler_draw(struct gate_thread *thread, uint64_t interval)
{
    const uint64_t ln2 = 0xb17217f8; /* with 32 bits of fraction */
    uint64_t scale = interval * ln2;

    return (uint64_t)((unsigned __int128)negative_log2(sampler_random(thread)) * scale >>
                      (64 - FRACTION_BITS));
}

/* The process has no memory, so it may be started afresh after any block, at any interval. */
static inline void sampler_arm(struct gate_thread *thread, uint64_t interval)
{
    uint64_t distance = sampler_draw(thread, interval);
    uint64_t countdown = lesser(distance >> FRACTION_BITS, lesser(interval - 1, LONGEST_COUNTDOWN));

    thread->interval = interval;
    thread->beyond = distance - (countdown << FRACTION_BITS);
    thread->countdown = countdown;
}

/*
 * Whether a block goes by without a closer look. One that ends just short of the next point
 * must, or arming afresh would lose that point. A shared countdown is read only once.
 */
static inline bool sampler_lets_pass(struct gate_thread *thread, uint64_t size)
{
    uint64_t countdown = __atomic_load_n(&thread->countdown, __ATOMIC_RELAXED);

    if (__builtin_expect(size + GATE_FINEST_BYTES > countdown, 0))
        return false;
    __atomic_store_n(&thread->countdown, countdown - size - GATE_FINEST_BYTES, __ATOMIC_RELAXED);
    return true;
}

/*
 * The closer look: how many blocks this one stands for, or 0. Each point that falls
 * in it stands for one interval, so the mean is 1. Arm the thread again afterwards.
 */
static inline uint64_t sampler_weigh(struct gate_thread *thread, uint64_t size)
{
    uint64_t interval = __atomic_load_n(&thread->interval, __ATOMIC_RELAXED);
    uint64_t span = size + GATE_FINEST_BYTES;
    uint64_t points = 0;

    if (size >= GATE_LARGE_BYTES || span >= interval)
        return WEIGHT_ONE;
    for (uint64_t point = (thread->countdown << FRACTION_BITS) + thread->beyond;
         point < span << FRACTION_BITS; point += sampler_draw(thread, interval))
        points++;
    return (points * interval * WEIGHT_ONE + span / 2) / span;
}

/* The interval that keeps to the pace, and keeps the set of live blocks from filling up. */
static inline uint64_t sampler_interval(struct gate_settings settings, uint64_t debt,
                                        int64_t small_count)
{
    if (settings.pace == 0)
        return GATE_FINEST_BYTES;
    uint64_t level = debt / (settings.pace * GATE_CYCLES_PER_LEVEL);
    int64_t crowding = (small_count - UNCROWDED_BLOCKS) / CROWDING_STEP;

    if (crowding > (int64_t)level)
        level = (uint64_t)crowding;
    uint64_t interval = (uint64_t)GATE_FINEST_BYTES << lesser(level, COARSEST_LEVEL);
    return interval > settings.finest_bytes ? interval : settings.finest_bytes;
}

/* What `paid_until` becomes after a sample. One that is 0 starts with neither debt nor credit. */
static inline uint64_t sampler_pay(uint64_t paid_until, uint64_t now, uint64_t cost, uint64_t pace)
{
    uint64_t earliest = paid_until == 0 ? now : now - lesser(MOST_CREDIT * pace, now);
    uint64_t from = paid_until > earliest ? paid_until : earliest;

    return lesser(from + lesser(cost, LONGEST_SAMPLE_CYCLES) * pace,
                  now + (COARSEST_LEVEL + 1) * pace * GATE_CYCLES_PER_LEVEL);
}
