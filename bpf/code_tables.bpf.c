// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Binary searches. They are global functions, whose arguments the verifier
 * takes for unknown; with known bounds it would follow every possible search.
 */
#include "bpf/code_tables.h"

#define MAX_SEARCH_STEPS 33

struct search_context {
    struct list_search *search;
    const struct unwind_page *page; /* whose rows are searched */
};

static __u32 middle_of(const struct list_search *search)
{
    return search->low + (search->high - search->low) / 2;
}

/* Halves the range, given where its middle entry starts. Returns 1 to end the loop. */
static long narrow(struct list_search *search, bool middle_exists, __u64 middle_start)
{
    if (!middle_exists) {
        search->failed = true;
        return 1;
    }
    if (middle_start <= search->wanted)
        search->low = middle_of(search);
    else
        search->high = middle_of(search);
    return search->high - search->low <= 1;
}

static long narrow_regions(__u32 step, struct search_context *context)
{
    struct list_search *search = context->search;
    const struct code_region *region = region_at(search->list, middle_of(search));

    return narrow(search, region, region ? region->start : 0);
}

static long narrow_pages(__u32 step, struct search_context *context)
{
    struct list_search *search = context->search;
    const struct unwind_page *page = page_at(search->list, middle_of(search));

    return narrow(search, page, page ? page->address : 0);
}

static long narrow_rows(__u32 step, struct search_context *context)
{
    struct list_search *search = context->search;

    return narrow(search, true, row_at(context->page, middle_of(search)) >> ROW_RULE_BITS);
}

__noinline int search_regions(struct list_search *search)
{
    if (search)
        bpf_loop(MAX_SEARCH_STEPS, narrow_regions, &(struct search_context){.search = search}, 0);
    return 0;
}

__noinline int search_pages(struct list_search *search)
{
    if (search)
        bpf_loop(MAX_SEARCH_STEPS, narrow_pages, &(struct search_context){.search = search}, 0);
    return 0;
}

__noinline int search_rows(struct list_search *search, __u32 page)
{
    if (!search)
        return 0;
    struct search_context context = {search, page_at(search->list, page)};

    if (context.page)
        bpf_loop(MAX_SEARCH_STEPS, narrow_rows, &context, 0);
    else
        search->failed = true;
    return 0;
}
