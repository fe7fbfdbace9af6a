#include "user/elf/probe_sites.h"

#include "user/base/text.h"

enum {
    LARGEST_FUNCTION = 1 << 20,
    LONGEST_STUB = 11,
    LONGEST_EMULATED = 6,
    MOST_TAIL_FUNCTIONS = 64,
};

void code_reader_init(struct code_reader *reader, Elf *elf)
{
    *reader = (struct code_reader){.elf = elf};
    elf_file_code_segments(elf, &reader->segments);
}

/* Slow for a large file, and needed only to find exits. */
static void load_tables(struct code_reader *reader)
{
    struct error ignored; /* whoever builds the unwind table reports it */

    if (reader->has_tables)
        return;
    eh_frame_functions(reader->elf, &reader->functions, &ignored);
    relocations_read(reader->elf, &reader->relocations);
    reader->has_tables = true;
}

void code_reader_free(struct code_reader *reader)
{
    vec_free(&reader->segments);
    vec_free(&reader->functions);
    vec_free(&reader->relocations);
}

static bool address_list_contains(const address_list *list, uint64_t address)
{
    vec_for_each (listed, list) {
        if (*listed == address)
            return true;
    }
    return false;
}

static void address_list_add(address_list *list, uint64_t address)
{
    if (!address_list_contains(list, address))
        vec_push(list, address);
}

static bool read_code(const struct code_reader *reader, uint64_t address, uint64_t size,
                      struct code *code)
{
    uint64_t offset;

    if (size == 0 || size > LARGEST_FUNCTION ||
        !elf_segments_locate(&reader->segments, address, size, &offset))
        return false;
    const Elf_Data *data = elf_getdata_rawchunk(reader->elf, (int64_t)offset, size, ELF_T_BYTE);
    if (data)
        *code = (struct code){address, data->d_buf, size};
    return data;
}

uint64_t probe_sites_entry(const struct code_reader *reader, uint64_t address, uint64_t size,
                           struct probe_needs needs)
{
    struct code function;

    return read_code(reader, address, size, &function) ? decode_cheapest_entry(&function, needs)
                                                       : address;
}

bool probe_sites_is_stepped(const struct code_reader *reader, uint64_t address)
{
    struct code code;

    return !read_code(reader, address, LONGEST_EMULATED, &code) || !decode_is_emulated(&code);
}

struct exit_search {
    const struct code_reader *reader;
    const address_list *boundaries;
    address_list functions; /* the start of each one that is to be decoded */
    struct exit_sites *sites;
};

/*
 * Its target is 0 if it is computed or in another file. A pointer in
 * plain data may be changed at any time.
 */
static struct relocation destination_of(const struct code_reader *reader, struct jump jump)
{
    struct code code;

    if (jump.target != 0 &&
        !(read_code(reader, jump.target, LONGEST_STUB, &code) && decode_stub(&code, &jump.slot)))
        return (struct relocation){.target = jump.target};
    const struct relocation *pointer = relocations_at(&reader->relocations, jump.slot);
    return pointer && !pointer->is_data ? *pointer : (struct relocation){0};
}

static bool is_operator_new(const char *symbol)
{
    return symbol && (text_starts_with(symbol, "_Znwm") || text_starts_with(symbol, "_Znam"));
}

/* Decoding must start at a known instruction: a probe inside one would corrupt it. */
static void visit(struct exit_search *search, uint64_t address)
{
    const struct address_range *function = address_ranges_find(&search->reader->functions, address);

    if (function && search->functions.count < MOST_TAIL_FUNCTIONS)
        address_list_add(&search->functions, function->start);
    else
        search->sites->may_be_incomplete = true;
}

static void search_function(struct exit_search *search, uint64_t start)
{
    const struct address_range *function = address_ranges_find(&search->reader->functions, start);
    struct function_exits exits = {0};
    struct code code;

    if (!function || !read_code(search->reader, start, function->end - start, &code) ||
        !decode_exits(&code, &exits))
        search->sites->may_be_incomplete = true;
    vec_for_each (site, &exits.returns)
        address_list_add(&search->sites->returns, *site);
    vec_for_each (jump, &exits.jumps) {
        struct relocation destination = destination_of(search->reader, *jump);

        if (is_operator_new(destination.import))
            address_list_add(&search->sites->jumps_to_new, jump->from);
        else if (destination.target == 0 ||
                 address_list_contains(search->boundaries, destination.target))
            address_list_add(&search->sites->jumps_away, jump->from);
        else
            visit(search, destination.target);
    }
    vec_free(&exits.returns);
    vec_free(&exits.jumps);
}

void probe_sites_exits(struct code_reader *reader, uint64_t function,
                       const address_list *boundaries, struct exit_sites *sites)
{
    struct exit_search search = {.reader = reader, .boundaries = boundaries, .sites = sites};

    load_tables(reader);
    visit(&search, function);
    for (size_t i = 0; i < search.functions.count; i++)
        search_function(&search, search.functions.items[i]);
    vec_free(&search.functions);
}

void exit_sites_free(struct exit_sites *sites)
{
    vec_free(&sites->returns);
    vec_free(&sites->jumps_to_new);
    vec_free(&sites->jumps_away);
}
