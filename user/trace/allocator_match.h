/* Finds the catalog's allocators, and their functions, among a file's symbols. */
#pragma once

#include "user/base/vec.h"
#include "user/catalog/allocators.h"
#include "user/elf/decode.h"

#include <gelf.h>
#include <stdint.h>

struct matched_function {
    uint64_t address;
    uint64_t size;
    struct call_shape shape;
    const struct allocator_function *row;
    uint64_t twin; /* the address of the row's twin; 0 if it has none, or the file lacks it */
};

struct allocator_match {
    VEC(const struct allocator *) allocators;
    VEC(struct matched_function) functions; /* one for each address, whatever its aliases */
};

/* `debug` is the separate debug file, or NULL. */
void allocator_match_find(struct allocator_match *match, Elf *elf, Elf *debug);
void allocator_match_free(struct allocator_match *match);

/* The name of an allocator that is in the file, but was not found by its symbols, or NULL. */
const char *allocator_match_hidden(const struct allocator_match *match, Elf *elf);

/* What a call of this shape is read from. */
struct probe_needs allocator_match_needs(struct call_shape shape);
