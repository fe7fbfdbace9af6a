/* Picks the few stacks that plain text has room for. */
#pragma once

#include "user/base/place.h"
#include "user/base/stack.h"

enum { LONGEST_SHORTLIST = 20 };

/* A zeroed one is empty. */
struct shortlist {
    const struct frame *headlines[LONGEST_SHORTLIST];
    size_t count;
};

/*
 * Adds a stack, unless the list is full or the stack is of sampled pages at a line that is listed
 * already. One leak touches its pages in many ways, which would crowd out all else.
 */
bool shortlist_admit(struct shortlist *list, const struct stack *stack, enum domain domain);
