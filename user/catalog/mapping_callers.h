/* Tells an allocator's own mappings from the program's, so that no byte is in two domains. */
#pragma once

#include "user/base/stack.h"

/* `stack` is that of an mmap, mremap or brk. */
bool mapping_is_allocators(const struct stack *stack);

/* The dynamic loader's are a library's static data, which nobody frees or leaks. */
bool mapping_is_loaders(const struct stack *stack);
