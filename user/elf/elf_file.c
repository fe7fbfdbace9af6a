#include "user/elf/elf_file.h"

#include "user/elf/arch_x86_64.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_SEARCHED_CONSTANTS = 32 << 20 };

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

bool elf_file_has_magic(int fd)
{
    char magic[SELFMAG];

    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static bool check_headers(Elf *elf, struct error *error)
{
    GElf_Ehdr header;
    GElf_Shdr names_header;
    size_t names;

    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
        return error_set(error, "its ELF header is damaged");
    if (header.e_machine != ARCH_ELF_MACHINE || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(error, "it is not " ARCH_NAME " code");
    if (elf_getshdrstrndx(elf, &names) != 0 ||
        !gelf_getshdr(elf_getscn(elf, names), &names_header) || names_header.sh_type != SHT_STRTAB)
        return error_set(error, "its section headers are damaged or missing");
    return true;
}

Elf *elf_file_open(int fd, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_libelf);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (check_headers(elf, error))
        return elf;
    elf_end(elf);
    return NULL;
}

void elf_end_pointee(Elf **elf)
{
    elf_end(*elf);
}

struct build_id elf_file_build_id(Elf *elf)
{
    struct build_id id = {0};
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);

    if (length > 0 && (size_t)length <= sizeof(id.bytes)) {
        id.length = (uint8_t)length;
        memcpy(id.bytes, bytes, id.length);
    }
    return id;
}

Elf_Scn *elf_file_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

void elf_file_code_segments(Elf *elf, elf_segment_list *segments)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            vec_push(segments,
                     (struct elf_segment){header.p_vaddr, header.p_offset, header.p_filesz});
    }
}

bool elf_segments_locate(const elf_segment_list *segments, uint64_t address, uint64_t size,
                         uint64_t *file_offset)
{
    vec_for_each (segment, segments) {
        uint64_t into = address - segment->address;
        if (into < segment->file_size && size <= segment->file_size - into) {
            *file_offset = segment->file_offset + into;
            return true;
        }
    }
    return false;
}

bool elf_segments_address(const elf_segment_list *segments, uint64_t file_offset, uint64_t size,
                          uint64_t *address)
{
    vec_for_each (segment, segments) {
        if (file_offset < segment->file_offset + segment->file_size &&
            segment->file_offset < file_offset + size) {
            *address = segment->address + file_offset - segment->file_offset;
            return true;
        }
    }
    return false;
}

static bool resolve_in_section(Elf *elf, Elf_Scn *section, size_t symbol_section,
                               uint64_t slot_address, uint64_t *function)
{
    Elf_Data *relocations = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, symbol_section), NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;

    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        if (relocation.r_offset == slot_address &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            *function = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool elf_file_resolve_slot(Elf *elf, uint64_t slot_address, uint64_t *function)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            resolve_in_section(elf, section, header.sh_link, slot_address, function))
            return true;
    }
    return false;
}

bool elf_file_contains_text(Elf *elf, const char *text)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_find_section(elf, ".rodata", &header);
    if (!section || header.sh_size > LARGEST_SEARCHED_CONSTANTS)
        return false;

    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}
