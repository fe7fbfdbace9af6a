/* Tells when stacks from different reports are the same. */
#pragma once

#include "user/base/stack.h"

/* Equal for stacks that are alike in every respect. */
uint64_t stack_exact_key(const struct stack *stack);

/* Equal for the same functions in the same order, whatever their lines, addresses and builds. */
uint64_t stack_name_key(const struct stack *stack);
