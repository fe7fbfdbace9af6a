/* Shares an area's lines among bands that lie one above the other. */
#pragma once

#include "tui/canvas.h"

#include <stddef.h>

struct band {
    int rank;  /* from 0; where there isn't room for all, the highest are left out */
    int least; /* a band gets this many lines or none, unless its rank is 0 */
    int ideal; /* 0 leaves it out */
    bool takes_rest;
    struct area area; /* the result */
};

/* The bands are in order from the top. One of them must take the rest. */
void layout_bands(struct area area, struct band *bands, size_t count);
