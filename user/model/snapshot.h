/*
 * All that is known at one moment: immutable and fully named. The dashboard and
 * the exports see nothing else. Its times are seconds from the start of watching.
 */
#pragma once

#include "user/base/observation.h"
#include "user/model/finding.h"
#include "user/model/host.h"
#include "user/model/shape.h"
#include "user/model/split.h"

#include <math.h>

struct site {
    struct stack *stack;
    struct site_place place;
    bool estimated;
    int64_t live_bytes;
    int64_t live_count;
    int64_t error_bytes;      /* of sampling, at about 95%; 0 if no block of it was sampled */
    int64_t bytes_per_second; /* for a private mapping, of its resident part */
    int64_t resident_bytes;   /* DOMAIN_MMAP only */
    double total_age;         /* of all its blocks, in seconds; 0 unless it is of a traced heap */
};

/* Of the sum of two estimates that are independent. */
static inline int64_t combine_errors(int64_t a, int64_t b)
{
    return a == 0 || b == 0 ? a + b : (int64_t)fmin(hypot((double)a, (double)b), 0x1p62);
}

struct pool_trend {
    int64_t held_bytes_per_second;
    curve held;
    curve in_use;
};

/* An exited worker's picture never changes again, so snapshots share pictures. */
struct worker_picture {
    struct worker_facts facts;
    double time;   /* of the look that it comes from; for an exited worker, its last */
    uint32_t role; /* an id among the snapshot's roles; 0 if that has been forgotten */
    int64_t heap_bytes;
    int64_t heap_bytes_per_second;
    int64_t rss_bytes_per_second;
    int64_t cuda_bytes;     /* of all three kinds */
    int64_t untraced_bytes; /* of the driver's figure */
    int64_t growth_bytes;   /* over its last minute: of the heap, CUDA or host memory, the most */
    bool estimated;

    /* Its host memory: anonymous pages, swap, pages copied since a fork, and shared segments. */
    int64_t memory_bytes;
    int64_t memory_bytes_per_second;
    enum shape_kind shape;
    curve history;
    struct split split;

    pool_reading_list pools;            /* the largest first */
    VEC(struct pool_trend) pool_trends; /* one for each of those */
    VEC(struct site) sites;             /* fastest-growing first, then largest */
    uint32_t host;                      /* an index among the snapshot's hosts */
    atomic_int references;
};

/* Workers that do the same job: the same command but for its numbers, from parents of one role. */
struct role {
    uint32_t id; /* from 1 */
    char *name;
    uint64_t running;
    uint64_t exited;
    int64_t memory_bytes; /* of those that run; what they inherited is left out */
    int64_t memory_bytes_per_second;
    int64_t growth_per_generation; /* from start-up to exit, the median of the latest; or 0 */
    pid_t odd_one_out;             /* which grows far faster than its siblings; or 0 */
    curve history;
};

struct snapshot {
    double started_at; /* in seconds since 1970 */
    double duration;
    bool is_final;
    struct tracing_policy policy;

    enum verdict verdict;
    bool is_looking;       /* as that verdict says, but even beside findings; in no report */
    finding_list findings; /* the costliest first */

    /* Of all that run, with inherited and shared pages counted once. */
    int64_t memory_bytes;
    int64_t memory_bytes_per_second;
    curve history;
    struct memory_limit limit; /* with the least room */
    double seconds_to_limit;   /* the soonest of the findings'; or infinite */

    VEC(struct role) roles;
    VEC(struct worker_picture *) workers; /* by growth; those long gone come last */
    blind_spot_list blind_spots;          /* beside those of each worker */
    event_list events;                    /* oldest first */

    host_list hosts;      /* several if reports were merged; the model leaves it empty */
    text_list pool_names; /* of a snapshot that was read from a file, which owns them */
};

struct worker_picture *worker_picture_retain(struct worker_picture *picture);

/* Both take NULL. */
void worker_picture_release(struct worker_picture *picture);
void snapshot_destroy(struct snapshot *snapshot);
