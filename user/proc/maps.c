#include "user/proc/maps.h"

#include "user/base/text.h"
#include "user/proc/text.h"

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
static bool parse_area(const char *line, struct area *area)
{
    char *cursor;

    area->start = strtoull(line, &cursor, 16);
    if (*cursor != '-')
        return false;
    area->end = strtoull(cursor + 1, &cursor, 16);
    area->path = cursor + strcspn(cursor, "/[");
    if (area->path - cursor < (ptrdiff_t)sizeof(" rwxp"))
        return false;
    area->is_readable = cursor[1] == 'r';
    area->is_code = cursor[3] == 'x';
    area->is_shared = cursor[4] == 's';
    area->file_offset = strtoull(cursor + strlen(" rwxp"), NULL, 16);
    return true;
}

bool maps_visit(pid_t thread, void (*visit)(const struct area *area, void *context), void *context)
{
    FILE *file = proc_open_entry(thread, "maps");
    if (!file)
        return false;

    AUTO_FREE char *line = NULL;
    size_t line_size = 0;
    bool has_any = false;
    for (struct area area; getline(&line, &line_size, file) > 0; has_any = true) {
        if (parse_area(line, &area))
            visit(&area, context);
    }
    fclose(file);
    return has_any;
}

static bool read_code_mapping(const struct area *area, struct code_mapping *mapping)
{
    if (area->path[0] != '/' || !area->is_code)
        return false;
    *mapping = (struct code_mapping){
        .start = area->start,
        .end = area->end,
        .file_offset = area->file_offset,
        .path = must_format("%.*s", (int)strcspn(area->path, "\n"), area->path),
    };
    if (text_ends_with(mapping->path, DELETED_SUFFIX))
        mapping->path[strlen(mapping->path) - strlen(DELETED_SUFFIX)] = '\0';
    return true;
}

bool maps_parse_line(const char *line, struct code_mapping *mapping)
{
    struct area area;

    return parse_area(line, &area) && read_code_mapping(&area, mapping);
}

static void keep_if_code(const struct area *area, void *list)
{
    code_mapping_list *mappings = list;
    struct code_mapping mapping;

    if (read_code_mapping(area, &mapping))
        vec_push(mappings, mapping);
}

bool maps_read_code(pid_t thread, code_mapping_list *mappings)
{
    return maps_visit(thread, keep_if_code, mappings) && mappings->count > 0;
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
static int reopen_if_regular(int handle, int access)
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
    return open(path.text, access | O_CLOEXEC | O_NONBLOCK);
}

bool maps_stat_file(pid_t thread, const struct code_mapping *mapping, struct stat *status)
{
    return stat(mapped_file_path(thread, mapping).text, status) == 0;
}

int maps_open_file(pid_t thread, const struct code_mapping *mapping)
{
    AUTO_CLOSE int handle = open(mapped_file_path(thread, mapping).text, O_PATH | O_CLOEXEC);

    return reopen_if_regular(handle, O_RDONLY);
}

int maps_open_to_fill(pid_t thread, const struct code_mapping *mapping)
{
    AUTO_CLOSE int handle = open(mapped_file_path(thread, mapping).text, O_PATH | O_CLOEXEC);
    struct stat status;

    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (status.st_nlink != 0 || status.st_size != 0) {
        errno = EEXIST;
        return -1;
    }
    return reopen_if_regular(handle, O_RDWR);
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

    return reopen_if_regular(handle, O_RDONLY);
}
