/*
 * An ordered set of address ranges that don't overlap. Each is the
 * first member of its owner's struct.
 */
#pragma once

#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
};

/* A zeroed one is empty. */
struct range_set {
    void *root;
};

#define ALL_ADDRESSES ((struct range){0, UINT64_MAX})

/* Never empty, and never wraps round, whatever a target passed. */
struct range range_of(uint64_t start, uint64_t size);

/* `member` must overlap no other. */
void range_set_add(struct range_set *set, struct range *member);
void range_set_remove(struct range_set *set, const struct range *member);

/* The lowest member that overlaps `within`, or NULL. */
void *range_set_first(const struct range_set *set, struct range within);

/* Each member that overlaps `within`, in order. The body may remove and free it. */
#define range_set_for_each(type, member, set, within)                                     \
    for (struct range rest_ = (within); rest_.start < rest_.end; rest_.start = rest_.end) \
        for (type * member; (member = range_set_take_next(set, &rest_));)

/* For the macro above: the first member in `rest`, which then starts after it. */
void *range_set_take_next(const struct range_set *set, struct range *rest);
