/*
 * A size over time, in bounded memory. Each level keeps its latest points, eight
 * times further apart than those of the level before; the last spans two months.
 */
#pragma once

#include "user/model/curve.h"

#include <stdbool.h>

#define SERIES_LEVELS 7
#define SERIES_POINTS 80
#define SERIES_FINEST_SECONDS 0.25

/* The extremes within one interval. A floor shows a leak through churn, and a peak what kills. */
struct series_point {
    double time; /* of the low */
    float low;
    float high;
};

/* Borrowed from a series until its next change; oldest first. */
struct stretch {
    const struct series_point *points;
    size_t count;
};

/* A zeroed one is empty. One that has only ever been 0 takes no memory. */
struct series {
    VEC(struct series_point) levels[SERIES_LEVELS];
    bool has_begun;
    double start;
    double now;
    double value;
};

/* Times must not go back. */
void series_add(struct series *series, double time, double value);

/* Leaves it empty. */
void series_clear(struct series *series);

/* From `time` on, as finely as is known for all of that. */
struct stretch series_since(const struct series *series, double time);

/* How far its floor has risen over the last `seconds`, scaled to all of them. */
double series_gain(const struct series *series, double seconds);

/* The caller frees it. */
curve series_curve(const struct series *series);
