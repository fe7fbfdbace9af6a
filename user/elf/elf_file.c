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

bool elf_file_is_foreign(int fd)
{
    Elf32_Ehdr header; /* the same in both classes, as far as it is read */

    return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_ident[EI_CLASS] == ELFCLASS32 || header.e_machine != ARCH_ELF_MACHINE);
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

const void *elf_file_bytes_at(Elf *elf, uint64_t address, uint64_t size)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        uint64_t into = address - header.p_vaddr;
        if (header.p_type != PT_LOAD || into >= header.p_filesz || size > header.p_filesz - into)
            continue;
        const Elf_Data *data =
            elf_getdata_rawchunk(elf, (int64_t)(header.p_offset + into), size, ELF_T_BYTE);
        return data ? data->d_buf : NULL;
    }
    return NULL;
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

uint64_t elf_file_find_constant(Elf *elf, const void *bytes, size_t size, uint64_t from)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_find_section(elf, ".rodata", &header);
    if (!section || header.sh_size > LARGEST_SEARCHED_CONSTANTS)
        return 0;

    const Elf_Data *data = elf_getdata(section, NULL);
    uint64_t skipped = from > header.sh_addr ? from - header.sh_addr : 0;
    if (!data || !data->d_buf || skipped >= data->d_size)
        return 0;
    const char *start = data->d_buf;
    const char *found = memmem(start + skipped, data->d_size - skipped, bytes, size);
    return found ? header.sh_addr + (uint64_t)(found - start) : 0;
}
