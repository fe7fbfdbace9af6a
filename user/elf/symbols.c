#include "user/elf/symbols.h"

static void visit_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, unsigned types,
                        elf_symbol_visitor *visit, void *context)
{
    Elf_Data *table = elf_getdata(section, NULL);
    GElf_Shdr names;
    GElf_Sym entry;

    if (!gelf_getshdr(elf_getscn(elf, header->sh_link), &names) || names.sh_flags & SHF_COMPRESSED)
        return;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        if (!(types >> GELF_ST_TYPE(entry.st_info) & 1) || entry.st_shndx == SHN_UNDEF)
            continue;
        struct elf_symbol symbol = {
            .name = elf_strptr(elf, header->sh_link, entry.st_name),
            .name_offset = names.sh_offset + entry.st_name,
            .address = entry.st_value,
            .size = entry.st_size,
            .is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
            .is_exported = header->sh_type == SHT_DYNSYM,
        };
        if (symbol.name && symbol.name[0] != '\0')
            visit(&symbol, context);
    }
}

/* `types` has a bit for each STT_ value that is wanted. */
static void visit_tables(Elf *elf, unsigned types, elf_symbol_visitor *visit, void *context)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            visit_table(elf, section, &header, types, visit, context);
    }
}

void elf_visit_functions(Elf *elf, elf_symbol_visitor *visit, void *context)
{
    visit_tables(elf, 1U << STT_FUNC, visit, context);
}

void elf_visit_functions_and_data(Elf *elf, elf_symbol_visitor *visit, void *context)
{
    visit_tables(elf, 1U << STT_FUNC | 1U << STT_OBJECT, visit, context);
}
