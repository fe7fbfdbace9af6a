/*
 * Which page faults and mappings get a stack. Compiles as BPF and
 * as host code, where it is tested.
 */
#pragma once

#include <linux/types.h>

/* At best one page in 16 is sampled, and at worst one in a million. */
#define FINEST_PAGE_LEVEL 4
#define COARSEST_LEVEL 20

/* A stack takes 5 to 20 microseconds, so all of these together stay near 1% of one core. */
#define PAGE_SAMPLES_PER_SECOND 300
#define HUGE_PAGE_SAMPLES_PER_SECOND 50
#define MAPPING_SAMPLES_PER_SECOND 100

/* A burst of this many seconds' worth is taken whole. Each further step halves the sampling. */
#define PACER_BURST_NS 10000000000ULL
#define PACER_STEP_NS 250000000ULL

static inline __u64 page_hash(__u64 group, __u32 level)
{
    __u64 hash = (group * 32 + level + 1) * 0x9e3779b97f4a7c15ULL;

    return (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9ULL;
}

/*
 * Of each aligned run of 2^level pages exactly one is sampled, at a place that
 * follows no stride. A growing range is then measured almost without error. The
 * levels nest: a page that is sampled at one is sampled at all finer ones.
 */
static inline int page_is_sampled_finely(__u64 page)
{
    __u64 place = page_hash(page >> FINEST_PAGE_LEVEL, 0) >> (64 - FINEST_PAGE_LEVEL);

    return (page & ((1 << FINEST_PAGE_LEVEL) - 1)) == place;
}

/* Given that `page` is sampled at `level`, whether it is at the next. */
static inline int page_survives(__u64 page, __u32 level)
{
    return ((page >> level) & 1) == page_hash(page >> (level + 1), level) >> 63;
}

/* A pacer is the time at which the samples taken so far will have been paid for. */
static inline __u32 pacer_level(__u64 pacer, __u64 now)
{
    __u64 steps = pacer > now + PACER_BURST_NS ? (pacer - now - PACER_BURST_NS) / PACER_STEP_NS : 0;

    return steps < COARSEST_LEVEL - FINEST_PAGE_LEVEL ? (__u32)steps
                                                      : COARSEST_LEVEL - FINEST_PAGE_LEVEL;
}

static inline __u64 pacer_after_sample(__u64 pacer, __u64 now, __u32 samples_per_second)
{
    return (pacer > now ? pacer : now) + 1000000000 / samples_per_second;
}
