/* How much a size has grown over the last minute. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GROWTH_WINDOW_SECONDS 60.0
#define GROWTH_MARKS 16

/* A zeroed one is empty. */
struct growth {
    struct {
        double time;
        int64_t bytes;
    } marks[GROWTH_MARKS]; /* oldest first */
    size_t count;
};

/*
 * Returns the gain since the oldest sample in the last `window`
 * seconds, or else since the one before.
 */
int64_t growth_add(struct growth *growth, double now, double window, int64_t bytes);
