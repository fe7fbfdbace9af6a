#include "user/trace/allocator_match.h"

#include "user/base/text.h"
#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"

#include <string.h>

enum { MOST_MARKERS = 64 };

struct marker {
    const struct allocator *allocator;
    const char *prefix; /* not terminated */
    size_t prefix_length;
};

/* One name of a function. */
struct alias {
    const struct allocator_function *row;
    const struct allocator *allocator;
    uint64_t address;
};

struct matching {
    VEC(struct marker) markers;
    VEC(struct alias) aliases;
    const struct allocator *fallback;
    bool has_others; /* than glibc's */
    struct allocator_match *match;
};

static bool is_marker(const struct allocator *allocator, const char *name, size_t length,
                      size_t *prefix_length)
{
    for (size_t i = 0; i < MAX_MARKERS && allocator->markers[i]; i++) {
        size_t marker_length = strlen(allocator->markers[i]);

        if (length < marker_length ||
            strcmp(name + length - marker_length, allocator->markers[i]) != 0)
            continue;
        *prefix_length = length - marker_length;
        if (*prefix_length == 0 || (allocator->takes_prefix && name[*prefix_length - 1] == '_'))
            return true;
    }
    return false;
}

static void note_marker(const struct elf_symbol *symbol, void *context)
{
    struct matching *matching = context;
    size_t prefix_length;

    /* Markers are C's names, and a framework has a million of C++'s. */
    if (symbol->name[0] == '_' && symbol->name[1] == 'Z')
        return;
    size_t length = strlen(symbol->name);

    for (const struct allocator *allocator = ALLOCATORS; allocator->name; allocator++) {
        if (!is_marker(allocator, symbol->name, length, &prefix_length))
            continue;
        if (allocator->is_fallback && symbol->is_exported)
            matching->fallback = allocator;
        if (!allocator->is_fallback && matching->markers.count < MOST_MARKERS)
            vec_push(&matching->markers, (struct marker){allocator, symbol->name, prefix_length});
    }
}

static const struct allocator_function *find_function(const struct allocator *allocator,
                                                      const char *name)
{
    for (size_t i = 0; i < MAX_FUNCTION_FAMILIES && allocator->families[i]; i++) {
        for (const struct allocator_function *row = allocator->families[i]; row->name; row++) {
            if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
                return row;
        }
    }
    return NULL;
}

static bool has_allocator(const struct allocator_match *match, const struct allocator *allocator)
{
    vec_for_each (known, &match->allocators) {
        if (strcmp((*known)->name, allocator->name) == 0)
            return true;
    }
    return false;
}

static void add_function(struct allocator_match *match, struct matched_function function)
{
    vec_for_each (known, &match->functions) {
        if (known->address != function.address)
            continue;
        /* If malloc and operator new are one function, it must be treated as able to throw. */
        if (function.shape.action == CALL_ALLOCATE_OR_THROW && !known->row->twin)
            *known = function;
        return;
    }
    vec_push(&match->functions, function);
}

/* 0 too if the name is not unique, as with two copies of one allocator. */
static uint64_t address_of_twin(const struct matching *matching, const struct alias *of)
{
    uint64_t address = 0;

    vec_for_each (alias, &matching->aliases) {
        if (alias->allocator != of->allocator || strcmp(alias->row->name, of->row->twin) != 0)
            continue;
        if (address != 0 && address != alias->address)
            return 0;
        address = alias->address;
    }
    return address;
}

static void find_twins(const struct matching *matching)
{
    vec_for_each (function, &matching->match->functions) {
        vec_for_each (alias, &matching->aliases) {
            if (alias->address == function->address && alias->row->twin && function->twin == 0)
                function->twin = address_of_twin(matching, alias);
        }
    }
}

static bool has_alias(const struct matching *matching, struct alias alias)
{
    vec_for_each (known, &matching->aliases) {
        if (memcmp(known, &alias, sizeof(alias)) == 0)
            return true;
    }
    return false;
}

static void note_function(const struct elf_symbol *symbol, void *context)
{
    struct matching *matching = context;

    vec_for_each (marker, &matching->markers) {
        const struct allocator_function *row = find_function(marker->allocator, symbol->name);

        if (!row && strncmp(symbol->name, marker->prefix, marker->prefix_length) == 0)
            row = find_function(marker->allocator, symbol->name + marker->prefix_length);
        if (!row)
            continue;
        struct call_shape shape = row->shape;
        /* In a file with two allocators, `free` may be either's. */
        shape.is_glibc = marker->allocator->has_glibc_headers && !matching->has_others;
        if (!has_allocator(matching->match, marker->allocator))
            vec_push(&matching->match->allocators, marker->allocator);
        add_function(matching->match,
                     (struct matched_function){symbol->address, symbol->size, shape, .row = row});
        struct alias alias = {row, marker->allocator, symbol->address};
        if (shape.action != CALL_FREE && !has_alias(matching, alias))
            vec_push(&matching->aliases, alias);
    }
}

void allocator_match_find(struct allocator_match *match, Elf *elf, Elf *debug)
{
    struct matching matching = {.match = match};

    elf_visit_functions(elf, note_marker, &matching);
    elf_visit_functions(debug, note_marker, &matching);
    if (matching.markers.count == 0 && matching.fallback)
        vec_push(&matching.markers, (struct marker){matching.fallback, "", 0});
    vec_for_each (marker, &matching.markers)
        matching.has_others |= !marker->allocator->has_glibc_headers;
    if (matching.markers.count > 0) {
        elf_visit_functions(elf, note_function, &matching);
        elf_visit_functions(debug, note_function, &matching);
    }
    find_twins(&matching);
    vec_free(&matching.aliases);
    vec_free(&matching.markers);
}

void allocator_match_free(struct allocator_match *match)
{
    vec_free(&match->allocators);
    vec_free(&match->functions);
}

const char *allocator_match_hidden(const struct allocator_match *match, Elf *elf)
{
    /* Whatever it is, its standard functions are traced. */
    if (match->allocators.count > 0 && match->allocators.items[0]->is_fallback)
        return NULL;
    for (const struct allocator *allocator = ALLOCATORS; allocator->name; allocator++) {
        if (allocator->fingerprint && !has_allocator(match, allocator) &&
            elf_file_find_constant(elf, allocator->fingerprint, strlen(allocator->fingerprint), 0))
            return allocator->name;
    }
    return NULL;
}

struct probe_needs allocator_match_needs(struct call_shape shape)
{
    unsigned arguments =
        1U << shape.size_arg | 1U << shape.count_arg | 1U << shape.block_arg | 1U << shape.out_arg;

    return (struct probe_needs){arguments & ~1U, .frame = shape.action != CALL_FREE};
}
