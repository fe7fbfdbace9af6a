/* A straight line through a stretch, by medians, so that spikes and pauses don't bend it. */
#pragma once

#include "user/model/series.h"

#define FIT_BLOCKS 5
#define FIT_SLOPES (FIT_BLOCKS - 1)
#define FEWEST_FIT_POINTS 8

struct fit {
    double seconds;
    double rate;
    double noise;              /* a standard deviation about the line */
    double level_error;        /* that of one block's level */
    double levels[FIT_BLOCKS]; /* of equal parts of the stretch */
    double slopes[FIT_SLOPES]; /* from each to the next */
};

/* The stretch must have FEWEST_FIT_POINTS. */
struct fit fit_line(struct stretch stretch);

/* Sorts `values`, and returns the one that has that share of them below it. */
double quantile_of(double *values, size_t count, double share);
