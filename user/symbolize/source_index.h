/* Files, lines and inlined calls, from DWARF. */
#pragma once

#include "user/base/vec.h"

#include <stdint.h>

struct source_index;

/* The strings live as long as the index. Any field may be unknown: NULL or 0. */
struct source_place {
    const char *function; /* mangled where DWARF has it so */
    const char *file;
    int line;
};

typedef VEC(struct source_place) source_place_list;

/* NULL if `fd` has no usable DWARF. `shared_fd` is its dwz file, or -1. Both must stay open. */
struct source_index *source_index_create(int fd, int shared_fd);

/* Takes NULL. */
void source_index_destroy(struct source_index *index);

/* Fills the empty `places`: the inlined calls at `address`, innermost first, then their host. */
void source_index_find(struct source_index *index, uint64_t address, source_place_list *places);
