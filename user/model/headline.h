/* Picks what matters out of a stack, and out of a name. */
#pragma once

#include "user/base/stack.h"

/* Whether it only passes a request on: part of an allocator, an interpreter or a JVM. */
bool frame_is_plumbing(const struct frame *frame);

/* How many of the innermost frames are inside an allocator, though their names may not say so. */
size_t stack_allocator_depth(const struct stack *stack);

/*
 * The innermost Python or JVM frame of the user's own code. Failing that, the innermost frame that
 * is not plumbing, or a named caller close above it. NULL only for a stack without frames.
 */
const struct frame *headline_frame(const struct stack *stack);

/*
 * The library call beneath a Python or JVM headline, or NULL. A call straight into native code that
 * has line numbers is followed down to the line that allocates.
 */
const struct frame *headline_library_frame(const struct stack *stack);

/*
 * A long C++ name with what is in its brackets left out:
 * "at::empty<...>(...)". The caller frees it.
 */
char *headline_name(const char *function);

/* Whether it is native code of an interpreter or a JVM. */
bool frame_is_of_runtime(const struct frame *frame);
