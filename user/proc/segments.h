/* The shared memory that a process keeps alive, by a mapping or by a descriptor alone. */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct segment {
    uint64_t device;
    uint64_t inode;
    int64_t bytes; /* that exist, whoever has touched them */
};

typedef VEC(struct segment) segment_list;

/* Appends them; one can appear several times. False if the process is gone. */
bool segments_read(pid_t thread, segment_list *segments);
