/* Readable names for C++ and Rust symbols. The caller frees each result. */
#pragma once

#include <stdbool.h>

/*
 * Other names are copied. Suffixes like ".cold", which mark a compiler's
 * clones, are dropped. NULL gives NULL.
 */
char *demangle(const char *name);

/* "Pool::acquire": without parameters. */
char *demangle_bare(const char *name);

/* A clone may take its arguments differently from the function that it was made from. */
bool symbol_is_clone(const char *name);
