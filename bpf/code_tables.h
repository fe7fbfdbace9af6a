/* What user space publishes about code: where each file is mapped, and how to unwind through it. */
#pragma once

#include "vmlinux.h"

#include "bpf/abi/runtime.h"
#include "bpf/abi/unwind.h"
#include "bpf/abi/worker.h"

#include <bpf/bpf_helpers.h>

/* By address space. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_WORKERS);
    __type(key, __u32);
    __type(value, struct layout_ref);
} layouts SEC(".maps") __weak;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_REGIONS);
    __type(key, struct list_key);
    __type(value, struct code_region);
} regions SEC(".maps") __weak;

/* By layout id. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_WORKERS);
    __type(key, __u32);
    __type(value, struct runtime_layout);
} runtimes SEC(".maps") __weak;

/* The number of pages of each module whose table is whole. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_MODULES);
    __type(key, __u32);
    __type(value, __u32);
} unwind_tables SEC(".maps") __weak;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_UNWIND_PAGES);
    __type(key, struct list_key);
    __type(value, struct unwind_page);
} unwind_pages SEC(".maps") __weak;

/* Ends with `low` at the last entry of a sorted list that starts at or before `wanted`. */
struct list_search {
    __u64 wanted;
    __u32 list;
    __u32 low;
    __u32 high;
    __u32 failed;
};

int search_regions(struct list_search *search);
int search_pages(struct list_search *search);
int search_rows(struct list_search *search, __u32 page);

static inline const struct code_region *region_at(__u32 layout, __u32 index)
{
    struct list_key key = {layout, index};

    return bpf_map_lookup_elem(&regions, &key);
}

static inline const struct unwind_page *page_at(__u32 module, __u32 index)
{
    struct list_key key = {module, index};

    return bpf_map_lookup_elem(&unwind_pages, &key);
}

static __always_inline __u32 row_at(const struct unwind_page *page, __u64 index)
{
    barrier_var(index); /* so that the verifier sees the very register being checked */
    return index < ROWS_PER_PAGE ? page->rows[index] : 0;
}

/* A region that overlaps [start, end), or NULL. */
static __always_inline const struct code_region *layout_find_region(const struct layout_ref *layout,
                                                                    __u64 start, __u64 end)
{
    if (!layout)
        return NULL;
    struct list_search search = {
        .wanted = end - 1, .list = layout->id, .high = layout->region_count};

    search_regions(&search);
    const struct code_region *region = region_at(search.list, search.low);
    return region && region->start < end && start < region->end ? region : NULL;
}

/* NULL if the module has no table yet. A table starts at address 0, so some row always applies. */
static __always_inline const struct unwind_rule *module_find_rule(__u32 module, __u32 address)
{
    const __u32 *page_count = bpf_map_lookup_elem(&unwind_tables, &module);
    if (!page_count)
        return NULL;
    struct list_search search = {.wanted = address, .list = module, .high = *page_count};

    search_pages(&search);
    __u32 number = search.low;
    const struct unwind_page *page = page_at(module, number);
    if (!page || search.failed)
        return NULL;
    search = (struct list_search){address - page->address, module, .high = page->row_count};
    search_rows(&search, number);
    return search.failed ? NULL : &page->rules[row_at(page, search.low) % RULES_PER_PAGE];
}
