/* The parts of a worker's growth in host memory. They add up to the kernel's figure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum growth_part {
    PART_LIVE_HEAP,
    PART_FREED_HEAP, /* but still resident */
    PART_IDLE_POOL,
    PART_MAPPINGS,
    PART_COPY_ON_WRITE,
    PART_SHARED,
    PART_UNEXPLAINED,
    GROWTH_PARTS,
};

/* Changes in bytes since the worker came under watch; any can be negative. */
struct split {
    int64_t total;
    int64_t parts[GROWTH_PARTS];
    bool heap_is_undivided; /* it is not traced, so all its growth is given as live */
};

/* "live_heap", for reports; and "live heap", for people. */
const char *growth_part_name(enum growth_part part);
const char *growth_part_label(enum growth_part part);
