/* Works out how a file's allocators can be led through the gate, or why they can't. */
#pragma once

#include "user/inject/hooks.h"
#include "user/trace/allocator_match.h"

struct hook_plan {
    hook_list hooks;
    char *problem; /* NULL if there is none; with one there are no hooks */
    bool is_made;
};

void hook_plan_make(struct hook_plan *plan, const struct allocator_match *match, int file);
void hook_plan_free(struct hook_plan *plan);
