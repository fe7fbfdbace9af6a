/* The symbols that an ELF file defines, from .symtab and .dynsym. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_symbol {
    const char *name;     /* valid while the file is open */
    uint64_t name_offset; /* where the name lies in the file */
    uint64_t address;
    uint64_t size;
    bool is_global; /* or weak */
    bool is_exported;
};

typedef void elf_symbol_visitor(const struct elf_symbol *symbol, void *context);

/* A function that is in both tables is visited twice. `elf` may be NULL. */
void elf_visit_functions(Elf *elf, elf_symbol_visitor *visit, void *context);
void elf_visit_functions_and_data(Elf *elf, elf_symbol_visitor *visit, void *context);

/* Leaves each `name` NULL, and so never reads the names, which are most of a large file's symbols.
 */
void elf_visit_functions_unnamed(Elf *elf, elf_symbol_visitor *visit, void *context);
