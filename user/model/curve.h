/*
 * A size over time, as snapshots show it: close points for the
 * recent past, sparse ones for the old.
 */
#pragma once

#include "user/base/vec.h"

#include <stdint.h>

#define MOST_CURVE_POINTS 120

struct curve_point {
    double time;   /* in seconds from the start of watching */
    int64_t bytes; /* the peak since the point before */
};

/* Oldest first. */
typedef VEC(struct curve_point) curve;

curve curve_copy(const curve *original);
