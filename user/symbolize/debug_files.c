#include "user/symbolize/debug_files.h"

#include "user/base/text.h"
#include "user/elf/elf_file.h"
#include "user/proc/maps.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* What the right file looks like: its build ID or, if that is empty, its checksum. */
struct wanted {
    struct build_id id;
    GElf_Word checksum;
};

static uint32_t checksum_of(int fd)
{
    unsigned char buffer[1 << 16];
    uLong checksum = 0;
    ssize_t length;

    for (off_t offset = 0; (length = pread(fd, buffer, sizeof(buffer), offset)) > 0;
         offset += length)
        checksum = crc32(checksum, buffer, (uInt)length);
    return (uint32_t)checksum;
}

static int open_if_wanted(int root, const char *path, const struct wanted *wanted)
{
    struct error ignored;
    AUTO_CLOSE int fd = open_regular_in_root(root, path);
    AUTO_ELF Elf *elf = fd >= 0 ? elf_file_open(fd, &ignored) : NULL;
    if (!elf)
        return -1;

    struct build_id id = elf_file_build_id(elf);
    bool matches = wanted->id.length > 0 ? memcmp(&id, &wanted->id, sizeof(id)) == 0
                                         : checksum_of(fd) == wanted->checksum;
    return matches ? take_fd(&fd) : -1;
}

static int find_by_build_id(int root, const struct wanted *wanted)
{
    char hex[2 * sizeof(wanted->id.bytes) + 1];

    if (wanted->id.length < 2)
        return -1;
    for (size_t i = 0; i < wanted->id.length; i++)
        sprintf(hex + 2 * i, "%02x", wanted->id.bytes[i]);
    AUTO_FREE char *path = must_format(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2);
    int fd = open_if_wanted(root, path, wanted);
    if (fd >= 0)
        return fd;

    AUTO_CLOSE int host = open("/", O_PATH | O_CLOEXEC);
    return open_if_wanted(host, path, wanted);
}

/* Tries the places where gdb would look for a debug file called `name`. */
static int find_by_name(int root, const char *path, const char *name, const struct wanted *wanted)
{
    static const char *const PLACES[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    int directory_length = (int)(path_basename(path) - path);
    int fd = name[0] == '/' ? open_if_wanted(root, name, wanted) : -1;

    for (size_t i = 0; i < ARRAY_SIZE(PLACES) && fd < 0; i++) {
        AUTO_FREE char *candidate =
            must_format("%s%.*s%s%s", PLACES[i][0], directory_length, path, PLACES[i][1], name);
        if (strcmp(candidate, path) != 0)
            fd = open_if_wanted(root, candidate, wanted);
    }
    return fd;
}

static int find_separate(Elf *elf, int root, const char *path)
{
    GElf_Shdr header;
    if (elf_file_find_section(elf, ".debug_info", &header))
        return -1;

    struct wanted wanted = {.id = elf_file_build_id(elf)};
    const char *name = dwelf_elf_gnu_debuglink(elf, &wanted.checksum);
    int fd = find_by_build_id(root, &wanted);
    return fd < 0 && name ? find_by_name(root, path, name, &wanted) : fd;
}

/* The section holds a file name, a NUL and a build ID. */
static int find_shared(Elf *elf, int root, const char *path)
{
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_file_find_section(elf, ".gnu_debugaltlink", &header) : NULL;
    const Elf_Data *link = section ? elf_getdata(section, NULL) : NULL;
    if (!link || !link->d_buf)
        return -1;

    struct wanted wanted = {0};
    const char *name = link->d_buf;
    size_t id_offset = strnlen(name, link->d_size) + 1;
    if (id_offset >= link->d_size || link->d_size - id_offset > sizeof(wanted.id.bytes))
        return -1;
    wanted.id.length = (uint8_t)(link->d_size - id_offset);
    memcpy(wanted.id.bytes, name + id_offset, wanted.id.length);

    int fd = find_by_build_id(root, &wanted);
    return fd < 0 ? find_by_name(root, path, name, &wanted) : fd;
}

struct debug_files debug_files_find(Elf *elf, int root, const char *path)
{
    struct error ignored;
    int separate = find_separate(elf, root, path);
    AUTO_ELF Elf *separate_elf = separate >= 0 ? elf_file_open(separate, &ignored) : NULL;

    return (struct debug_files){separate,
                                find_shared(separate >= 0 ? separate_elf : elf, root, path)};
}

void debug_files_close(struct debug_files *files)
{
    close_pointee(&files->separate);
    close_pointee(&files->shared);
    *files = (struct debug_files){-1, -1};
}
