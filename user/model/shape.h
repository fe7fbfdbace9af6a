/* What kind of course a size has taken lately. */
#pragma once

#include "user/model/series.h"

/*
 * Shorter than this, a leak can't be told from a warm-up; longer,
 * and the answer is slow to come.
 */
#define SHORTEST_TREND_SECONDS 9.0

enum shape_kind {
    SHAPE_TOO_EARLY,
    SHAPE_FLAT,
    SHAPE_STEADY,
    SHAPE_WARM_UP, /* it grew, and has levelled off or is doing so */
    SHAPE_STEP,
    SHAPE_SAWTOOTH,
    SHAPE_KINDS,
};

struct shape {
    enum shape_kind kind;
    bool is_rising; /* though not steady, it has not come to rest either */

    /* For a steady one; for a sawtooth, of its ramps. */
    double rate;
    double seconds; /* that it has held for */

    double peak; /* these two are for a sawtooth */
    double period;
};

/* Looks at the last 9 seconds, the last 18, and so on back to `from` or the start. */
struct shape shape_of(const struct series *series, double from);

/*
 * For a worker that has exited too young for that: steady or flat from `from` to
 * its end, or too early. One such life is weak evidence; several are not.
 * One that a window has slowed need not rise evenly.
 */
struct shape shape_of_life(const struct series *series, double from, bool was_slowed);

const char *shape_kind_name(enum shape_kind kind);
