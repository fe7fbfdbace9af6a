#include "user/ledger/ranges.h"

#include "user/base/alloc.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

/* Ranges that overlap compare as equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;

    return (a->start >= b->end) - (a->end <= b->start);
}

struct range range_of(uint64_t start, uint64_t size)
{
    start = MIN(start, UINT64_MAX - 1);
    return (struct range){start, start + MIN(MAX(size, 1), UINT64_MAX - start)};
}

void range_set_add(struct range_set *set, struct range *member)
{
    must_exist(tsearch(member, &set->root, compare_ranges));
}

void range_set_remove(struct range_set *set, const struct range *member)
{
    tdelete(member, &set->root, compare_ranges);
}

void *range_set_first(const struct range_set *set, struct range within)
{
    struct range *lowest = NULL;

    /* tfind() gives any one of them, so look again below it. */
    for (struct range **found;
         within.start < within.end && (found = tfind(&within, &set->root, compare_ranges));) {
        lowest = *found;
        within.end = lowest->start;
    }
    return lowest;
}

void *range_set_take_next(const struct range_set *set, struct range *rest)
{
    struct range *member = range_set_first(set, *rest);

    if (member)
        rest->start = member->end;
    return member;
}
