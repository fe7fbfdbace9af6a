#include "user/elf/probe_sites.h"

enum {
    LARGEST_FUNCTION = 1 << 20,
    LONGEST_STUB = 11,
    MOST_TAIL_FUNCTIONS = 64,
};

void code_reader_init(struct code_reader *reader, Elf *elf)
{
    struct error ignored; /* whoever builds the unwind table reports it */

    *reader = (struct code_reader){.elf = elf};
    elf_file_code_segments(elf, &reader->segments);
    eh_frame_functions(elf, &reader->functions, &ignored);
}

void code_reader_free(struct code_reader *reader)
{
    vec_free(&reader->segments);
    vec_free(&reader->functions);
}

bool address_list_contains(const address_list *list, uint64_t address)
{
    vec_for_each (listed, list) {
        if (*listed == address)
            return true;
    }
    return false;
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

struct return_search {
    const struct code_reader *reader;
    const address_list *boundaries;
    address_list functions; /* the start of each one that is to be decoded */
    bool is_whole;
};

/* A jump that leaves the file needs no following: it ends in another file's probed allocator. */
static void follow_jump(struct return_search *search, uint64_t target)
{
    struct code code;
    uint64_t slot;

    if (read_code(search->reader, target, LONGEST_STUB, &code) && decode_stub(&code, &slot) &&
        !elf_file_resolve_slot(search->reader->elf, slot, &target))
        return;
    if (address_list_contains(search->boundaries, target))
        return;

    /* Decoding must start at a known instruction: a probe inside one would corrupt it. */
    const struct address_range *function = address_ranges_find(&search->reader->functions, target);
    if (function && address_list_contains(&search->functions, function->start))
        return;
    if (function && search->functions.count < MOST_TAIL_FUNCTIONS)
        vec_push(&search->functions, function->start);
    else
        search->is_whole = false;
}

static void search_function(struct return_search *search, uint64_t start, address_list *returns)
{
    const struct address_range *function = address_ranges_find(&search->reader->functions, start);
    struct function_exits exits = {0};
    struct code code;
    uint64_t target;

    if (!read_code(search->reader, start, function->end - start, &code) ||
        !decode_exits(&code, &exits))
        search->is_whole = false;
    vec_for_each (site, &exits.returns) {
        if (!address_list_contains(returns, *site))
            vec_push(returns, *site);
    }
    vec_for_each (jump, &exits.jumps)
        follow_jump(search, *jump);
    vec_for_each (slot, &exits.slots) {
        if (elf_file_resolve_slot(search->reader->elf, *slot, &target))
            follow_jump(search, target);
    }
    vec_free(&exits.returns);
    vec_free(&exits.jumps);
    vec_free(&exits.slots);
}

bool probe_sites_returns(const struct code_reader *reader, uint64_t function,
                         const address_list *boundaries, address_list *returns)
{
    struct return_search search = {.reader = reader, .boundaries = boundaries, .is_whole = true};

    follow_jump(&search, function);
    for (size_t i = 0; i < search.functions.count; i++)
        search_function(&search, search.functions.items[i], returns);
    vec_free(&search.functions);
    return search.is_whole;
}
