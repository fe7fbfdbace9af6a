/* The totals of one worker that are followed over time, and the split of its growth by them. */
#pragma once

#include "user/model/bridge.h"
#include "user/model/snapshot.h"

enum measure {
    MEASURE_MEMORY,  /* all of its host memory */
    MEASURE_PRIVATE, /* that, without shared segments */
    MEASURE_COPIED,  /* since a fork */
    MEASURE_SEGMENTS,
    MEASURE_WRITABLE,
    MEASURE_HEAP,
    MEASURE_HEAP_PAGES,
    MEASURE_OTHER_PAGES,
    MEASURE_COPIED_PAGES,
    MEASURE_MAPPED,    /* resident, in the program's own private mappings */
    MEASURE_IDLE_POOL, /* on the host */
    MEASURE_CUDA,      /* less a guess at the frees of older blocks */
    MEASURE_DRIVER,
    MEASURE_JAVA_HEAP, /* committed */
    MEASURES,
};

/* A zeroed one has measured nothing yet. */
struct measures {
    int64_t values[MEASURES];

    /* The rest is private to measures.c. */
    bool has_begun;
    int64_t first[MEASURES];
    int64_t least_inherited;
    int64_t most_inherited;
    int64_t first_inherited;
    struct bridge copies;
    struct bridge segments;
    int64_t live_heap;
    int64_t live_heap_offset;
    bool was_exact;
    uint32_t heap_space;
};

/*
 * Fills in the picture's totals and its split, from its facts, sites and pools.
 * With `has_watched_parent`, what a fork has inherited is counted in that parent.
 */
void measures_take(struct measures *measures, struct worker_picture *picture,
                   bool has_watched_parent);

/* If not, its ledger is empty or partial, which must not pass for a flat heap. */
bool heap_can_be_traced(const struct worker_facts *facts);
