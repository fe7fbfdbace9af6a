/* Reads the kernel's and the GPU driver's figures for workers, and keeps them past their exit. */
#pragma once

#include "user/base/observation.h"
#include "user/trace/nvml.h"

struct vitals {
    struct vitals_entry *entries;
    struct nvml nvml;
    double next_search_of_holders;
    bool segments_have_changed;
};

/* Fills in each worker's sizes, limits and current command. */
void vitals_fill(struct vitals *vitals, struct observation *observation);
void vitals_free(struct vitals *vitals);
