/* The state of one pool on one device. */
#pragma once

#include "user/base/vec.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define POOL_SIZE_CLASSES 43
#define POOL_AGE_CLASSES 6
#define POOL_CAPS 12

struct amount {
    int64_t bytes;
    int64_t count;
};

struct pool_reading {
    const char *name;
    int device;
    bool is_since_attach; /* it may hold more, from before */
    struct amount in_use;
    int64_t held_bytes; /* in use and idle */
    uint64_t requests;
    uint64_t misses;
    uint64_t unmatched_frees;   /* of blocks that it was not seen to hand out, on any device */
    uint64_t doubtful_requests; /* that may have been hits or misses */
    int64_t estimated_bytes; /* of those held: inferred from blocks alone, or perhaps out of date */

    /* Wholly idle ones. The rest of what is idle is unused room in buffers that are in use. */
    struct amount idle_buffers;
    struct amount idle_by_size[POOL_SIZE_CLASSES];
    struct amount idle_by_age[POOL_AGE_CLASSES];
    int64_t freed_by_cap[POOL_CAPS]; /* if only the most recently used were kept */
};

typedef VEC(struct pool_reading) pool_reading_list;

/* A class holds what is above the limit of the one before, up to its own. */
static inline int64_t pool_size_class_limit(size_t size_class)
{
    return (int64_t)1 << size_class;
}

static inline double pool_age_class_limit(size_t age_class)
{
    static const double SECONDS[POOL_AGE_CLASSES] = {1, 10, 60, 600, 3600, INFINITY};

    return SECONDS[age_class];
}

/* 0, 4, 16, 64... */
static inline int64_t pool_cap_buffers(size_t cap)
{
    return cap == 0 ? 0 : (int64_t)1 << (2 * cap);
}
