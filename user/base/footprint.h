/* What the kernel says of a worker's memory, and of the room that it has left. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Beside RSS and private memory. All in bytes. */
struct footprint {
    int64_t anonymous;
    int64_t swap;
    int64_t pss;
    int64_t writable;  /* private address space, touched or not */
    int64_t inherited; /* anonymous pages that it still shares through a fork */
    int64_t segments;  /* of shared memory; each counts for the oldest worker that holds it */

    /* These two are slow to read, so they may be those of an earlier look. */
    bool inherited_is_stale;
    bool segments_are_stale;
};

enum limit_kind { LIMIT_UNKNOWN, LIMIT_HOST, LIMIT_CGROUP, LIMIT_DEVICE, LIMIT_KINDS };

/* The limit that is nearest. What the kernel can reclaim does not count as used. */
struct memory_limit {
    enum limit_kind kind;
    int64_t bytes;
    int64_t used_bytes; /* by all that lives under it, watched or not */
    uint32_t id;        /* tells cgroups apart, and GPUs; in no report */
};
