/* Follows one address space from reading to reading, and turns each into a picture with rates. */
#pragma once

#include "user/model/growth.h"
#include "user/model/measures.h"
#include "user/model/site_groups.h"

/* The heap, CUDA memory and host memory. The first two come from ledgers. */
#define GROWING_SIZES 3
#define LEDGER_SIZES 2

struct pool_history {
    const char *name;
    int device;
    struct track held, in_use, idle;
    struct trend held_trend;
    uint64_t unmatched_frees;
    double last_unmatched_free;
};

/* A zeroed one is empty. */
struct history {
    bool has_watched_parent; /* set by the owner */
    struct measures measures;
    struct track tracks[MEASURES];
    struct site_groups groups;
    VEC(struct pool_history) pools;
    double last_unknown_free;   /* of the heap; 0 if there has been none */
    double recent_sample_bytes; /* the gate's coarsest interval, fading; 0 unless it is sampled */
    double last_look;
    double last_at_rest; /* when its memory was last neither steady nor rising */

    /* The rest is private to history.c. */
    struct trend heap_trend, rss_trend, memory_trend;
    struct growth growths[GROWING_SIZES];
    uint32_t heap_space;
    uint64_t unknown_frees;
    double calm_from;
    uint32_t most_code_files;
    double started_up;
};

/* The reading's times and `now` count from the start. The caller releases the picture. */
struct worker_picture *history_add(struct history *history, const struct worker_reading *reading,
                                   double now);

/* Both bring the shapes of all tracks up to date; the second at the end of a short life. */
void history_judge(struct history *history, double now);
void history_judge_life(struct history *history, double born, double died);

/* NULL if there is none. */
struct pool_history *history_of_pool(const struct history *history,
                                     const struct pool_reading *pool);

/* Leaves it empty. */
void history_clear(struct history *history);
