/* What grew between two snapshots. Stacks are matched by name, over all workers. */
#pragma once

#include "user/model/snapshot.h"

enum { BEFORE, AFTER };

struct change {
    struct site_place place;   /* its device is that of one of its sites */
    const struct stack *stack; /* as the later snapshot has it, if that does */
    int64_t bytes[2];
    int64_t count[2];
    bool estimated;
};

typedef VEC(struct change) change_list;

/* Both lists borrow from the snapshots, and have the greatest gain first. */
struct diff {
    const struct snapshot *sides[2];
    change_list totals; /* for each domain and pool; without stacks */
    change_list stacks; /* only those that changed */
};

struct diff diff_create(const struct snapshot *before, const struct snapshot *after);
void diff_free(struct diff *diff);

static inline int64_t change_gain(const struct change *change)
{
    return change->bytes[AFTER] - change->bytes[BEFORE];
}
