/* The pointers that the dynamic loader writes into a file's data. */
#pragma once

#include "user/base/vec.h"

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct relocation {
    uint64_t address;
    uint64_t target;    /* an ELF address, or 0 for an import */
    const char *import; /* the name of a symbol in another file; valid while this one is open */
    bool is_data;       /* as opposed to a slot of the global offset table that names a symbol */
};

typedef VEC(struct relocation) relocation_list;

/* Sorted by address. */
void relocations_read(Elf *elf, relocation_list *relocations);

/* NULL if there is none. */
const struct relocation *relocations_at(const relocation_list *relocations, uint64_t address);
