/* Reads workers' resident memory and titles from /proc and their GPU memory from NVML, and
 * remembers them past their exit. */
#pragma once

#include "user/base/observation.h"
#include "user/trace/nvml.h"

struct vitals {
    struct vitals_entry *entries;
    struct nvml nvml;
};

/* Fills in each worker's resident sizes, driver figure and current command. */
void vitals_fill(struct vitals *vitals, struct observation *observation);
void vitals_free(struct vitals *vitals);
