/* Picks the frame that stands for a whole stack. */
#pragma once

#include "user/base/stack.h"

/* The innermost frame that is not allocator plumbing; NULL only for a stack without frames. */
const struct frame *headline_frame(const struct stack *stack);
