#include "user/elf/relocations.h"

#include "user/elf/arch_x86_64.h"

struct symbol_table {
    Elf *elf;
    Elf_Data *symbols;
    size_t names;
};

static void add_relocation(const struct symbol_table *table, const GElf_Rela *entry,
                           relocation_list *relocations)
{
    uint64_t type = GELF_R_TYPE(entry->r_info);
    struct relocation relocation = {
        .address = entry->r_offset,
        .target = (uint64_t)entry->r_addend,
        .is_data = type == ARCH_RELOCATION_RELATIVE || type == ARCH_RELOCATION_ABSOLUTE,
    };
    GElf_Sym symbol;

    if (type != ARCH_RELOCATION_RELATIVE) {
        if (GELF_R_SYM(entry->r_info) == 0 ||
            !gelf_getsym(table->symbols, (int)GELF_R_SYM(entry->r_info), &symbol) ||
            GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            return;
        relocation.target = symbol.st_shndx == SHN_UNDEF ? 0 : relocation.target + symbol.st_value;
        if (symbol.st_shndx == SHN_UNDEF)
            relocation.import = elf_strptr(table->elf, table->names, symbol.st_name);
    }
    vec_push(relocations, relocation);
}

static void read_section(Elf *elf, Elf_Scn *section, Elf_Scn *symbols, relocation_list *relocations)
{
    GElf_Shdr header;
    GElf_Rela entry;

    if (!gelf_getshdr(symbols, &header))
        return;
    struct symbol_table table = {elf, elf_getdata(symbols, NULL), header.sh_link};
    Elf_Data *entries = elf_getdata(section, NULL);
    for (int i = 0; gelf_getrela(entries, i, &entry); i++)
        add_relocation(&table, &entry, relocations);
}

static int compare_relocations(const void *left, const void *right)
{
    const struct relocation *a = left;
    const struct relocation *b = right;

    return COMPARE(a->address, b->address);
}

void relocations_read(Elf *elf, relocation_list *relocations)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            read_section(elf, section, elf_getscn(elf, header.sh_link), relocations);
    }
    vec_sort(relocations, compare_relocations);
}

const struct relocation *relocations_at(const relocation_list *relocations, uint64_t address)
{
    size_t before = vec_count_up_to(relocations, address, address);

    return before > 0 && relocations->items[before - 1].address == address
               ? &relocations->items[before - 1]
               : NULL;
}
