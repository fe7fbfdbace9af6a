#include "user/symbolize/symbol_index.h"

#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"

#include <string.h>
#include <unistd.h>

/* A linker that folds equal functions can give one address thousands of names. */
enum { LONGEST_NAME = 8192, MOST_ALIASES_READ = 64 };

struct indexed_symbol {
    uint64_t address;
    uint64_t name_offset : 62;
    uint64_t privacy : 2;
    uint32_t size;
    int fd;
};

struct indexing {
    struct symbol_index *index;
    int fd;
};

static void add_symbol(const struct elf_symbol *symbol, void *context)
{
    struct indexing *indexing = context;
    unsigned privacy = !symbol->is_exported << 1 | !symbol->is_global;

    if (symbol->size > 0 && symbol->size <= UINT32_MAX)
        vec_push(&indexing->index->symbols,
                 (struct indexed_symbol){symbol->address, symbol->name_offset, privacy,
                                         (uint32_t)symbol->size, indexing->fd});
}

/* The most public names of an address come last, which is where a search lands. */
static int compare_symbols(const void *left, const void *right)
{
    const struct indexed_symbol *a = left;
    const struct indexed_symbol *b = right;

    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(b->privacy, a->privacy);
}

void symbol_index_add_file(struct symbol_index *index, int fd)
{
    struct error ignored;
    AUTO_ELF Elf *elf = fd >= 0 ? elf_file_open(fd, &ignored) : NULL;

    if (!elf)
        return;
    elf_visit_functions_unnamed(elf, add_symbol, &(struct indexing){index, fd});
    vec_sort(&index->symbols, compare_symbols);
}

static char *read_name(const struct indexed_symbol *symbol)
{
    char name[LONGEST_NAME];
    ssize_t length = pread(symbol->fd, name, sizeof(name) - 1, (off_t)symbol->name_offset);

    if (length <= 0)
        return NULL;
    name[length] = '\0';
    name[strcspn(name, "@")] = '\0'; /* a symbol version */
    return name[0] ? must_strdup(name) : NULL;
}

/* Of several names for one function, people know the plain one: strdup, not __strdup. */
static size_t obscurity_of(const char *name)
{
    return name ? (name[0] == '_' ? LONGEST_NAME : 0) + strlen(name) : SIZE_MAX;
}

char *symbol_index_find(const struct symbol_index *index, uint64_t address)
{
    const struct indexed_symbol *symbols = index->symbols.items;
    size_t before = vec_count_up_to(&index->symbols, address, address);
    char *best = NULL;

    for (size_t back = 1; back <= before && back <= MOST_ALIASES_READ; back++) {
        const struct indexed_symbol *symbol = &symbols[before - back];

        if (compare_symbols(symbol, &symbols[before - 1]) != 0)
            break;
        AUTO_FREE char *name = address - symbol->address < symbol->size ? read_name(symbol) : NULL;
        if (obscurity_of(name) < obscurity_of(best)) {
            free(best);
            best = must_strdup(name);
        }
    }
    return best;
}

void symbol_index_free(struct symbol_index *index)
{
    vec_free(&index->symbols);
}
