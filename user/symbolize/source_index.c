#include "user/symbolize/source_index.h"

#include "user/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/*
 * libdw's own look-ups need .debug_aranges, which clang omits, and scan a whole
 * unit for each address. So this keeps sorted ranges of units and their functions.
 */

enum { DEEPEST_NESTING = 128 };

/* libdw reads all of a file's DWARF into memory. Beyond this, names must do. */
static const uint64_t LARGEST_DEBUG_INFO = 1ULL << 30;

struct span {
    uint64_t start;
    uint64_t end;
    uint64_t owner; /* an index into the units, or a function's offset in .debug_info */
};

typedef VEC(struct span) span_list;

struct unit {
    Dwarf_Die die;
    bool is_indexed;
    span_list functions;
};

struct dwarf_file {
    Elf *elf;
    Dwarf *dwarf;
};

struct source_index {
    struct dwarf_file main;
    struct dwarf_file shared;
    VEC(struct unit) units;
    span_list unit_spans;
};

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;

    return COMPARE(a->start, b->start);
}

static void add_spans(span_list *spans, Dwarf_Die *die, uint64_t owner)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* The linker leaves the functions that it discarded at address 0 or 1. */
        if (start > 1 && start < end)
            vec_push(spans, (struct span){start, end, owner});
    }
}

static const struct span *find_span(const span_list *spans, uint64_t address)
{
    size_t before = vec_count_up_to(spans, start, address);

    return before > 0 && address < spans->items[before - 1].end ? &spans->items[before - 1] : NULL;
}

static void index_units(struct source_index *index)
{
    size_t header_size;

    /* Not dwarf_get_units(), which opens whatever file a split unit names. */
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(index->main.dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0;
         offset = next) {
        struct unit unit = {0};
        if (!dwarf_offdie(index->main.dwarf, offset + header_size, &unit.die))
            continue;
        add_spans(&index->unit_spans, &unit.die, index->units.count);
        vec_push(&index->units, unit);
    }
    vec_sort(&index->unit_spans, compare_spans);
}

/*
 * libdw trusts each string to end within its section. Sound string sections end in a zero already,
 * and .debug_info in a zero or in an attribute of an empty unit.
 */
static void terminate_strings(Elf *elf)
{
    size_t names;
    GElf_Shdr header;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !strstr(name, "debug_") || strstr(name, "_offsets") ||
            !(strstr(name, "_str") || strstr(name, "_info")))
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf && data->d_size > 0)
            ((char *)data->d_buf)[data->d_size - 1] = '\0';
    }
}

static bool dwarf_file_open(struct dwarf_file *file, int fd)
{
    struct error ignored;
    GElf_Shdr header;

    file->elf = fd >= 0 ? elf_file_open(fd, &ignored) : NULL;
    if (!file->elf || (elf_file_find_section(file->elf, ".debug_info", &header) &&
                       header.sh_size > LARGEST_DEBUG_INFO))
        return false;
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (file->dwarf)
        terminate_strings(file->elf);
    return file->dwarf;
}

/* Left to itself, libdw would open the dwz file by whatever path the target gives. */
static bool attach_shared_file(struct source_index *index, int shared_fd)
{
    GElf_Shdr header;

    if (!elf_file_find_section(index->main.elf, ".gnu_debugaltlink", &header))
        return true;
    if (!dwarf_file_open(&index->shared, shared_fd) ||
        elf_file_find_section(index->shared.elf, ".gnu_debugaltlink", &header))
        return false;
    dwarf_setalt(index->main.dwarf, index->shared.dwarf);
    return true;
}

struct source_index *source_index_create(int fd, int shared_fd)
{
    struct source_index *index = must_calloc(1, sizeof(*index));

    if (!dwarf_file_open(&index->main, fd) || !attach_shared_file(index, shared_fd)) {
        source_index_destroy(index);
        return NULL;
    }
    index_units(index);
    return index;
}

void source_index_destroy(struct source_index *index)
{
    if (!index)
        return;
    vec_for_each (unit, &index->units)
        vec_free(&unit->functions);
    vec_free(&index->units);
    vec_free(&index->unit_spans);
    dwarf_end(index->main.dwarf);
    dwarf_end(index->shared.dwarf);
    elf_end(index->main.elf);
    elf_end(index->shared.elf);
    free(index);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING */
static void index_functions(span_list *functions, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;

    if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_spans(functions, &die, dwarf_dieoffset(&die));
        if (tag != DW_TAG_inlined_subroutine)
            index_functions(functions, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool find_function(struct source_index *index, struct unit *unit, uint64_t address,
                          Dwarf_Die *function)
{
    if (!unit->is_indexed) {
        index_functions(&unit->functions, &unit->die, 0);
        vec_sort(&unit->functions, compare_spans);
        unit->is_indexed = true;
    }
    const struct span *span = find_span(&unit->functions, address);
    return span && dwarf_offdie(index->main.dwarf, span->owner, function);
}

/* Moves `scope` to its child that holds `address`. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *function_name(Dwarf_Die *die)
{
    static const unsigned NAMES[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    const char *name = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(NAMES) && !name; i++)
        name = dwarf_formstring(dwarf_attr_integrate(die, NAMES[i], &attribute));
    return name;
}

/* An inlined call records where in its caller it stands. */
static void locate_call(struct unit *unit, Dwarf_Die *call, struct source_place *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word value;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value) == 0)
        caller->line = (int)value;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, value, NULL, NULL);
}

static void locate_address(struct unit *unit, uint64_t address, struct source_place *place)
{
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);

    if (line && dwarf_lineno(line, &place->line) == 0)
        place->file = dwarf_linesrc(line, NULL, NULL);
}

static void reverse_places(source_place_list *places)
{
    for (size_t i = 0, j = places->count - 1; i < j; i++, j--) {
        struct source_place outer = places->items[i];
        places->items[i] = places->items[j];
        places->items[j] = outer;
    }
}

void source_index_find(struct source_index *index, uint64_t address, source_place_list *places)
{
    const struct span *span = find_span(&index->unit_spans, address);
    if (!span)
        return;

    struct unit *unit = &index->units.items[span->owner];
    Dwarf_Die scope;
    bool has_function = find_function(index, unit, address, &scope);

    vec_push(places,
             (struct source_place){.function = has_function ? function_name(&scope) : NULL});
    for (int depth = 0; has_function && depth < DEEPEST_NESTING && enter_scope(&scope, address);
         depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        locate_call(unit, &scope, vec_last(places));
        vec_push(places, (struct source_place){.function = function_name(&scope)});
    }
    locate_address(unit, address, vec_last(places));
    reverse_places(places);
}
