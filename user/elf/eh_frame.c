#include "user/elf/eh_frame.h"

#include "user/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* libdw splits the section into entries, but leaves their address fields encoded. */

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

struct cursor {
    const uint8_t *next;
    const uint8_t *end;
};

struct section_reader {
    const unsigned char *ident;
    Elf_Data *data;
    uint64_t address;
    Dwarf_Off last_cie; /* nearly every function shares the one before's */
    uint8_t last_encoding;
};

static bool read_bytes(struct cursor *cursor, void *value, size_t size)
{
    if (cursor->end - cursor->next < (ptrdiff_t)size)
        return false;
    memcpy(value, cursor->next, size);
    cursor->next += size;
    return true;
}

static bool read_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
    *value = 0;
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return read_bytes(cursor, value, sizeof(uint64_t));
    case DW_EH_PE_udata4:
        return read_bytes(cursor, value, sizeof(uint32_t));
    case DW_EH_PE_sdata4:
        if (!read_bytes(cursor, value, sizeof(int32_t)))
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

    struct cursor cursor = {cie->augmentation_data,
                            cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        uint8_t other_encoding;
        uint64_t personality;

        if (*letter == 'R')
            return read_bytes(&cursor, encoding, 1);
        if ((*letter == 'L' || *letter == 'P') && !read_bytes(&cursor, &other_encoding, 1))
            return false;
        if (*letter == 'P' && !read_encoded(&cursor, other_encoding, &personality))
            return false;
    }
    return true;
}

static bool load_cie(struct section_reader *reader, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;

    if (offset == reader->last_cie)
        return true;
    reader->last_cie = offset;
    return dwarf_next_cfi(reader->ident, reader->data, true, offset, &next, &entry) == 0 &&
           dwarf_cfi_cie_p(&entry) && find_address_encoding(&entry.cie, &reader->last_encoding);
}

static bool add_function(struct section_reader *reader, const Dwarf_FDE *fde,
                         address_range_list *functions)
{
    struct cursor cursor = {fde->start, fde->end};
    uint64_t start;
    uint64_t size;

    if (!load_cie(reader, fde->CIE_pointer) ||
        !read_encoded(&cursor, reader->last_encoding, &start) ||
        !read_encoded(&cursor, reader->last_encoding, &size))
        return false;
    if ((reader->last_encoding & BASE_MASK) == DW_EH_PE_pcrel)
        start += reader->address + (uint64_t)(fde->start - (const uint8_t *)reader->data->d_buf);
    if (start + size > start)
        vec_push(functions, (struct address_range){start, start + size});
    return true;
}

static bool read_entries(struct section_reader *reader, address_range_list *functions)
{
    for (Dwarf_Off offset = 0, next;; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = dwarf_next_cfi(reader->ident, reader->data, true, offset, &next, &entry);

        if (status != 0)
            return status > 0;
        if (!dwarf_cfi_cie_p(&entry) && !add_function(reader, &entry.fde, functions))
            return false;
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;

    return COMPARE(a->start, b->start);
}

bool eh_frame_functions(Elf *elf, address_range_list *functions, struct error *error)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_find_section(elf, ".eh_frame", &header);
    if (!section || header.sh_size == 0)
        return true;

    struct section_reader reader = {
        .ident = (const unsigned char *)elf_getident(elf, NULL),
        .data = elf_rawdata(section, NULL),
        .address = header.sh_addr,
        .last_cie = (Dwarf_Off)-1,
    };
    bool is_whole = reader.data && reader.data->d_buf && read_entries(&reader, functions);
    vec_sort(functions, compare_ranges);
    return is_whole || error_set(error, "its .eh_frame section is damaged");
}

const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address)
{
    size_t before = vec_count_up_to(ranges, start, address);

    return before > 0 && address < ranges->items[before - 1].end ? &ranges->items[before - 1]
                                                                 : NULL;
}
