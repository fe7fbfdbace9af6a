/* Matches a file against the catalog, and works out which probes it gets. */
#pragma once

#include "user/base/vec.h"

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* Parallel arrays, as the kernel takes them. */
struct probe_list {
    VEC(uint64_t) offsets; /* in the file */
    VEC(uint64_t) cookies;
};

struct probe_plan {
    VEC(const char *) allocators; /* their names; empty for most files */
    const char *hidden_allocator; /* one that is in the file without symbols, or NULL */
    bool may_miss_returns;

    struct probe_list entries;
    struct probe_list uretprobes;
    struct probe_list ret_instructions;
};

/* `debug` is the separate debug file, or NULL. */
void probe_plan_make(struct probe_plan *plan, Elf *elf, Elf *debug);
void probe_plan_free(struct probe_plan *plan);
