#include "user/elf/eh_frame.h"

#include "user/base/hash.h"
#include "user/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* libdw splits the section into entries, but leaves their address fields encoded. */

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

struct known_preamble {
    Dwarf_Off offset;
    size_t index;
    UT_hash_handle hh;
};

struct section_reader {
    const unsigned char *ident;
    Elf_Data *data;
    uint64_t address;
    struct eh_frame *frames;
    struct known_preamble *known;
};

static bool read_encoded(struct byte_cursor *cursor, uint8_t encoding, uint64_t *value)
{
    *value = 0;
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return byte_cursor_read(cursor, value, sizeof(uint64_t));
    case DW_EH_PE_udata4:
        return byte_cursor_read(cursor, value, sizeof(uint32_t));
    case DW_EH_PE_sdata4:
        if (!byte_cursor_read(cursor, value, sizeof(int32_t)))
            return false;
        *value = (uint64_t)(int32_t)*value;
        return true;
    default:
        return false;
    }
}

/* Each letter after the 'z' owns some of the augmentation data; that of 'R' is the encoding. */
static bool find_address_encoding(const Dwarf_CIE *cie, uint8_t *encoding)
{
    *encoding = DW_EH_PE_absptr;
    if (cie->augmentation[0] != 'z')
        return true;

    struct byte_cursor cursor = {cie->augmentation_data,
                                 cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        uint8_t other_encoding = 0;
        uint64_t personality;

        if (*letter == 'R')
            return byte_cursor_read(&cursor, encoding, 1);
        if ((*letter == 'L' || *letter == 'P') && !byte_cursor_read(&cursor, &other_encoding, 1))
            return false;
        if (*letter == 'P' && !read_encoded(&cursor, other_encoding, &personality))
            return false;
    }
    return true;
}

static bool read_preamble(const struct section_reader *reader, Dwarf_Off offset,
                          struct frame_preamble *preamble)
{
    Dwarf_CFI_Entry entry;
    const Dwarf_CIE *cie = &entry.cie;
    Dwarf_Off next;

    if (dwarf_next_cfi(reader->ident, reader->data, true, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return false;
    *preamble = (struct frame_preamble){
        .code_factor = cie->code_alignment_factor,
        .data_factor = (uint64_t)cie->data_alignment_factor,
        .instructions = {cie->initial_instructions, cie->initial_instructions_end},
        .has_augmentation_data = cie->augmentation[0] == 'z',
        .is_signal_frame = strchr(cie->augmentation, 'S'),
    };
    return find_address_encoding(cie, &preamble->address_encoding);
}

static const struct known_preamble *find_preamble(struct section_reader *reader, Dwarf_Off offset)
{
    struct known_preamble *known = hash_find(reader->known, offset);
    struct frame_preamble preamble;

    if (known || !read_preamble(reader, offset, &preamble))
        return known;
    known = must_calloc(1, sizeof(*known));
    *known = (struct known_preamble){.offset = offset, .index = reader->frames->preambles.count};
    hash_add(reader->known, offset, known);
    vec_push(&reader->frames->preambles, preamble);
    return known;
}

static bool add_function(struct section_reader *reader, const Dwarf_FDE *fde)
{
    const struct known_preamble *known = find_preamble(reader, fde->CIE_pointer);
    if (!known)
        return false;
    const struct frame_preamble *preamble = &reader->frames->preambles.items[known->index];
    struct byte_cursor cursor = {fde->start, fde->end};
    struct byte_cursor ignored;
    uint64_t start;
    uint64_t size;

    if (!read_encoded(&cursor, preamble->address_encoding, &start) ||
        !read_encoded(&cursor, preamble->address_encoding, &size) ||
        (preamble->has_augmentation_data && !byte_cursor_block(&cursor, &ignored)))
        return false;
    if ((preamble->address_encoding & BASE_MASK) == DW_EH_PE_pcrel)
        start += reader->address + (uint64_t)(fde->start - (const uint8_t *)reader->data->d_buf);
    if (start + size > start)
        vec_push(&reader->frames->functions,
                 (struct described_function){{start, start + size}, cursor, known->index});
    return true;
}

static bool read_entries(struct section_reader *reader)
{
    for (Dwarf_Off offset = 0, next;; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = dwarf_next_cfi(reader->ident, reader->data, true, offset, &next, &entry);

        if (status != 0)
            return status > 0;
        if (!dwarf_cfi_cie_p(&entry) && !add_function(reader, &entry.fde))
            return false;
    }
}

static int compare_functions(const void *left, const void *right)
{
    const struct described_function *a = left;
    const struct described_function *b = right;

    return COMPARE(a->range.start, b->range.start);
}

bool eh_frame_read(Elf *elf, struct eh_frame *frames, struct error *error)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_find_section(elf, ".eh_frame", &header);

    *frames = (struct eh_frame){0};
    if (!section || header.sh_size == 0)
        return true;
    struct section_reader reader = {
        .ident = (const unsigned char *)elf_getident(elf, NULL),
        .data = elf_rawdata(section, NULL),
        .address = header.sh_addr,
        .frames = frames,
    };
    bool is_whole = reader.data && reader.data->d_buf && read_entries(&reader);

    hash_destroy(reader.known, free);
    vec_sort(&frames->functions, compare_functions);
    return is_whole || error_set(error, "its .eh_frame section is damaged");
}

void eh_frame_free(struct eh_frame *frames)
{
    vec_free(&frames->functions);
    vec_free(&frames->preambles);
}

bool eh_frame_functions(Elf *elf, address_range_list *functions, struct error *error)
{
    struct eh_frame frames;
    bool is_whole = eh_frame_read(elf, &frames, error);

    vec_for_each (function, &frames.functions)
        vec_push(functions, function->range);
    eh_frame_free(&frames);
    return is_whole;
}

const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address)
{
    size_t before = vec_count_up_to(ranges, start, address);

    return before > 0 && address < ranges->items[before - 1].end ? &ranges->items[before - 1]
                                                                 : NULL;
}
