/* All that is known at one moment: immutable and fully named. The dashboard and the exports see
 * nothing else. */
#pragma once

#include "user/base/observation.h"

struct site {
    struct stack *stack;
    struct site_place place;
    bool estimated;
    int64_t live_bytes;
    int64_t live_count;
    int64_t bytes_per_second;
};

/* An exited worker's picture never changes again, so snapshots share pictures. */
struct worker_picture {
    struct worker_facts facts;
    double time; /* of the look that it comes from */
    int64_t heap_bytes;
    int64_t heap_bytes_per_second;
    int64_t rss_bytes_per_second;
    int64_t cuda_bytes;     /* of all three kinds */
    int64_t untraced_bytes; /* of the driver's figure */
    int64_t growth_bytes;   /* over its last minute: of the heap, CUDA memory or RSS, whichever grew
                               most */
    bool estimated;
    pool_reading_list pools; /* the largest first */
    VEC(struct site) sites;  /* fastest-growing first, then largest */
    atomic_int references;
};

struct snapshot {
    double started_at; /* in seconds since 1970 */
    double duration;
    bool is_final;
    VEC(struct worker_picture *) workers; /* by growth; those long gone come last */
    blind_spot_list blind_spots;          /* beside those of each worker */
    event_list events;                    /* oldest first; their times count from the start */
};

struct worker_picture *worker_picture_retain(struct worker_picture *picture);

/* Both take NULL. */
void worker_picture_release(struct worker_picture *picture);
void snapshot_destroy(struct snapshot *snapshot);
