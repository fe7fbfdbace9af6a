/* One module's unwind rows in the kernel. */
#pragma once

#include "user/trace/kernel.h"

#include <stdatomic.h>

struct unwind_table {
    const struct kernel *kernel;
    const atomic_bool *cancelled;
    uint32_t module;
    int fd;

    atomic_bool is_building; /* what follows may be read only while this is false */
    uint32_t page_count;
    char *problem; /* or NULL */
};

/* A job for a job_pool; slow. Takes a struct unwind_table whose `is_building` is set. */
void unwind_table_build(void *argument);

/* Takes a built table out of the kernel. */
void unwind_table_unload(struct unwind_table *table);
