#include "user/trace/spaces.h"

static int compare_spaces(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void live_spaces_sort(struct live_spaces *live)
{
    vec_sort(&live->spaces, compare_spaces);
}

bool space_is_gone(const struct live_spaces *live, uint32_t space)
{
    return space <= live->horizon &&
           (live->spaces.count == 0 || !bsearch(&space, live->spaces.items, live->spaces.count,
                                                sizeof(space), compare_spaces));
}
