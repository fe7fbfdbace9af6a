#include "user/inject/hole.h"

#include "user/base/text.h"
#include "user/proc/maps.h"

/* Well above vm.mmap_min_addr, and what a null pointer can reach. */
enum { LOWEST_ADDRESS = 1 << 20 };

struct search {
    uint64_t size, near, reach;
    uint64_t previous_end;
    bool is_above_heap;
    uint64_t below, above;
};

static bool is_in_reach(const struct search *search, uint64_t lower, uint64_t upper)
{
    return lower <= upper && upper - lower < search->reach;
}

/* The heap grows upwards and the stack downwards, so neither gets a neighbour on that side. */
static void consider_gap_before(const struct area *area, void *context)
{
    struct search *search = context;
    uint64_t start = search->previous_end;

    if (area->start > start && area->start - start >= search->size) {
        if (is_in_reach(search, area->start, search->near) &&
            !text_starts_with(area->path, "[stack]"))
            search->below = area->start - search->size;
        if (is_in_reach(search, search->near, start) && !search->is_above_heap &&
            search->above == 0)
            search->above = start;
    }
    search->previous_end = area->end > start ? area->end : start;
    search->is_above_heap = text_starts_with(area->path, "[heap]");
}

uint64_t hole_find(pid_t thread, uint64_t size, uint64_t near, uint64_t reach)
{
    struct search search = {size, near, reach, .previous_end = LOWEST_ADDRESS};

    maps_visit(thread, consider_gap_before, &search);
    return search.below != 0 ? search.below : search.above;
}
