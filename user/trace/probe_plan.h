/* Matches a file against the catalog, and works out which probes it gets. */
#pragma once

#include "user/catalog/registry.h"
#include "user/trace/allocator_match.h"

#include <gelf.h>

/* Each is one link. In this order, nothing is recorded before its free is sure to be. */
enum probe_group {
    PROBES_HEAP_FREES, /* the entries of all that can give up a block, realloc too */
    PROBES_HEAP_ENTRIES,
    PROBES_HEAP_URETPROBES,
    PROBES_HEAP_RETS,
    PROBES_RECORDER_ENTRIES,
    PROBES_RECORDER_URETPROBES,
    PROBES_RECORDER_EXITS,
    PROBE_GROUPS,
};

/* Parallel arrays, as the kernel takes them. */
struct probe_list {
    VEC(uint64_t) offsets; /* in the file */
    VEC(uint64_t) cookies;
};

struct probe_plan {
    struct probe_list groups[PROBE_GROUPS];

    struct allocator_match heap; /* empty for most files */
    VEC(const struct pool *) pools;
    bool has_cuda;

    const char *hidden_allocator; /* one that is in the file without symbols, or NULL */
    VEC(const char *) unhooked_pools;
    bool may_miss_returns;
    bool is_gate;
};

/* `debug` is the separate debug file, or NULL. */
void probe_plan_make(struct probe_plan *plan, const struct registry *registry, Elf *elf,
                     Elf *debug);

/* For a file that holds this release's gate. */
void probe_plan_make_for_gate(struct probe_plan *plan);

bool probe_plan_is_empty(const struct probe_plan *plan);
void probe_plan_free(struct probe_plan *plan);
