#include "user/proc/maps.h"

#include "user/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char DELETED_SUFFIX[] = " (deleted)";

struct proc_path {
    char text[96];
};

/* A line reads "START-END rwxp OFFSET DEVICE INODE   PATH". */
bool maps_parse_line(const char *line, struct code_mapping *mapping)
{
    char *cursor;
    uint64_t start = strtoull(line, &cursor, 16);
    if (*cursor != '-')
        return false;
    uint64_t end = strtoull(cursor + 1, &cursor, 16);
    const char *path = cursor + strcspn(cursor, "/[");
    if (*path != '/' || path - cursor < (ptrdiff_t)sizeof(" rwxp") || cursor[3] != 'x')
        return false;

    *mapping = (struct code_mapping){
        .start = start,
        .end = end,
        .file_offset = strtoull(cursor + strlen(" rwxp"), NULL, 16),
        .path = must_format("%.*s", (int)strcspn(path, "\n"), path),
    };
    if (text_ends_with(mapping->path, DELETED_SUFFIX))
        mapping->path[strlen(mapping->path) - strlen(DELETED_SUFFIX)] = '\0';
    return true;
}

bool maps_read_code(pid_t thread, code_mapping_list *mappings)
{
    struct proc_path path;

    snprintf(path.text, sizeof(path.text), "/proc/%d/maps", thread);
    FILE *file = fopen(path.text, "re");
    if (!file)
        return false;

    AUTO_FREE char *line = NULL;
    size_t line_size = 0;
    while (getline(&line, &line_size, file) > 0) {
        struct code_mapping mapping;
        if (maps_parse_line(line, &mapping))
            vec_push(mappings, mapping);
    }
    fclose(file);
    return mappings->count > 0;
}

void maps_free(code_mapping_list *mappings)
{
    vec_for_each (mapping, mappings)
        free(mapping->path);
    vec_free(mappings);
}

static struct proc_path mapped_file_path(pid_t thread, const struct code_mapping *mapping)
{
    struct proc_path path;

    snprintf(path.text, sizeof(path.text), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread,
             mapping->start, mapping->end);
    return path;
}

/* Opening a device or a FIFO can block or have effects, so look through an O_PATH handle first. */
static int reopen_if_regular(int handle)
{
    struct stat status;
    struct proc_path path;

    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = EINVAL;
        return -1;
    }
    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", handle);
    return open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool maps_stat_file(pid_t thread, const struct code_mapping *mapping, struct stat *status)
{
    return stat(mapped_file_path(thread, mapping).text, status) == 0;
}

int maps_open_file(pid_t thread, const struct code_mapping *mapping)
{
    AUTO_CLOSE int handle = open(mapped_file_path(thread, mapping).text, O_PATH | O_CLOEXEC);

    return reopen_if_regular(handle);
}

int maps_open_root(pid_t thread)
{
    struct proc_path path;

    snprintf(path.text, sizeof(path.text), "/proc/%d/root", thread);
    return open(path.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int open_regular_in_root(int root, const char *path)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC,
        .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
    };
    AUTO_CLOSE int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

    return reopen_if_regular(handle);
}
