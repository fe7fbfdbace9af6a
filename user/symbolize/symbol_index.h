/* Finds the function symbol that covers an address. Names stay on disk until they are asked for. */
#pragma once

#include "user/base/vec.h"

#include <stdint.h>

struct indexed_symbol;

struct symbol_index {
    VEC(struct indexed_symbol) symbols;
};

/* Adds the functions of the ELF file `fd`, which must stay open. -1 and bad files add nothing. */
void symbol_index_add_file(struct symbol_index *index, int fd);

/* The mangled name, which the caller frees; NULL unless a symbol's own extent holds `address`. */
char *symbol_index_find(const struct symbol_index *index, uint64_t address);

void symbol_index_free(struct symbol_index *index);
