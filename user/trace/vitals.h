/* Reads workers' resident memory and titles from /proc, and remembers them past their exit. */
#pragma once

#include "user/base/observation.h"

struct vitals {
    struct vitals_entry *entries;
};

/* Fills in each worker's resident sizes and current command. */
void vitals_fill(struct vitals *vitals, struct observation *observation);
void vitals_free(struct vitals *vitals);
