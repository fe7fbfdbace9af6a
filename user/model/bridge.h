/*
 * Carries a figure that the kernel is seldom asked for from one reading to the next. Left standing,
 * it would rise in stairs, and always be late: that reads as too low a rate, or as no trend.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bridge_look {
    double time;
    int64_t figure;
    bool is_stale;  /* the figure is that of an earlier look */
    int64_t ledger; /* always fresh, and rises whenever the figure does */
};

/* A zeroed one has had no reading yet. */
struct bridge {
    struct bridge_look reading;
    bool has_reading;
    double rate;
};

/* What the figure has gained since it was read: its last rate, as far as the ledger bears it out.
 */
int64_t bridge_gain(struct bridge *bridge, struct bridge_look look);
