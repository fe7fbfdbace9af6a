#include "user/elf/symbols.h"

struct visit {
    unsigned types; /* a bit for each STT_ value that is wanted */
    bool reads_names;
    elf_symbol_visitor *visitor;
    void *context;
};

static void visit_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, struct visit visit)
{
    Elf_Data *table = elf_getdata(section, NULL);
    GElf_Shdr names;
    GElf_Sym entry;

    if (!gelf_getshdr(elf_getscn(elf, header->sh_link), &names) || names.sh_flags & SHF_COMPRESSED)
        return;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        if (!(visit.types >> GELF_ST_TYPE(entry.st_info) & 1) || entry.st_shndx == SHN_UNDEF ||
            entry.st_name == 0 || entry.st_name >= names.sh_size)
            continue;
        struct elf_symbol symbol = {
            .name = visit.reads_names ? elf_strptr(elf, header->sh_link, entry.st_name) : NULL,
            .name_offset = names.sh_offset + entry.st_name,
            .address = entry.st_value,
            .size = entry.st_size,
            .is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
            .is_exported = header->sh_type == SHT_DYNSYM,
        };
        if (!visit.reads_names || (symbol.name && symbol.name[0] != '\0'))
            visit.visitor(&symbol, visit.context);
    }
}

static void visit_tables(Elf *elf, struct visit visit)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            visit_table(elf, section, &header, visit);
    }
}

void elf_visit_functions(Elf *elf, elf_symbol_visitor *visit, void *context)
{
    visit_tables(elf, (struct visit){1U << STT_FUNC, true, visit, context});
}

void elf_visit_functions_unnamed(Elf *elf, elf_symbol_visitor *visit, void *context)
{
    visit_tables(elf, (struct visit){1U << STT_FUNC, false, visit, context});
}

void elf_visit_functions_and_data(Elf *elf, elf_symbol_visitor *visit, void *context)
{
    visit_tables(elf, (struct visit){1U << STT_FUNC | 1U << STT_OBJECT, true, visit, context});
}
