#include "user/symbolize/symbol_index.h"

#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"

#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 8192 };

struct indexed_symbol {
    uint64_t address;
    uint64_t name_offset;
    uint32_t size;
    uint32_t obscurity;
    int fd;
};

struct indexing {
    struct symbol_index *index;
    int fd;
};

/* Of several names for one function, people know the public one: strdup, not __GI___strdup. */
static uint32_t obscurity_of(const struct elf_symbol *symbol)
{
    return (uint32_t)(!symbol->is_exported << 25 | !symbol->is_global << 24 |
                      (symbol->name[0] == '_') << 23) |
           (uint32_t)strnlen(symbol->name, LONGEST_NAME);
}

static void add_symbol(const struct elf_symbol *symbol, void *context)
{
    struct indexing *indexing = context;

    if (symbol->size > 0 && symbol->size <= UINT32_MAX)
        vec_push(&indexing->index->symbols,
                 (struct indexed_symbol){symbol->address, symbol->name_offset,
                                         (uint32_t)symbol->size, obscurity_of(symbol),
                                         indexing->fd});
}

/* The best name of an address comes last, which is where a search lands. */
static int compare_symbols(const void *left, const void *right)
{
    const struct indexed_symbol *a = left;
    const struct indexed_symbol *b = right;

    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(b->obscurity, a->obscurity);
}

void symbol_index_add_file(struct symbol_index *index, int fd)
{
    struct error ignored;
    AUTO_ELF Elf *elf = fd >= 0 ? elf_file_open(fd, &ignored) : NULL;

    if (!elf)
        return;
    elf_visit_functions(elf, add_symbol, &(struct indexing){index, fd});
    vec_sort(&index->symbols, compare_symbols);
}

char *symbol_index_find(const struct symbol_index *index, uint64_t address)
{
    size_t before = vec_count_up_to(&index->symbols, address, address);
    const struct indexed_symbol *symbol = before > 0 ? &index->symbols.items[before - 1] : NULL;
    if (!symbol || address - symbol->address >= symbol->size)
        return NULL;

    char name[LONGEST_NAME];
    ssize_t length = pread(symbol->fd, name, sizeof(name) - 1, (off_t)symbol->name_offset);
    if (length <= 0)
        return NULL;
    name[length] = '\0';
    name[strcspn(name, "@")] = '\0'; /* a symbol version */
    return name[0] ? must_strdup(name) : NULL;
}

void symbol_index_free(struct symbol_index *index)
{
    vec_free(&index->symbols);
}
