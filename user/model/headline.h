/* Picks what matters out of a stack, and out of a name. */
#pragma once

#include "user/base/stack.h"

/* The innermost frame that is not allocator plumbing; NULL only for a stack without frames. */
const struct frame *headline_frame(const struct stack *stack);

/* A long C++ name with what is in its brackets left out: "at::empty<...>(...)". The caller frees
 * it. */
char *headline_name(const char *function);
