/* Loops over all stacks spend their time waiting for memory, unless they ask for it ahead. */
#pragma once

#include <stddef.h>

enum { LOOK_AHEAD = 12, CACHE_LINE_BYTES = 64 };

static inline void prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes + CACHE_LINE_BYTES - 1; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}
