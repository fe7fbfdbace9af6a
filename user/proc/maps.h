/* The files that a process has mapped as code, and safe ways to reach its files. */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Any line of /proc/PID/maps. */
struct area {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    bool is_readable, is_code, is_shared;
    const char *path; /* the rest of the line, which may be empty */
};

/* False if the process is gone. */
bool maps_visit(pid_t thread, void (*visit)(const struct area *area, void *context), void *context);

struct code_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    char *path; /* as the process sees it; the file may since have been deleted */
};

typedef VEC(struct code_mapping) code_mapping_list;

/* In the order of their addresses. False if the process is gone. */
bool maps_read_code(pid_t thread, code_mapping_list *mappings);
void maps_free(code_mapping_list *mappings);

/* Parses a line of /proc/PID/maps. False unless it is an executable mapping of a file. */
bool maps_parse_line(const char *line, struct code_mapping *mapping);

/* These reach the very file that is mapped, whatever has become of its name. */
bool maps_stat_file(pid_t thread, const struct code_mapping *mapping, struct stat *status);
int maps_open_file(pid_t thread, const struct code_mapping *mapping);

/* Opens for writing a mapped memfd that is still empty, and nothing else; or -1. */
int maps_open_to_fill(pid_t thread, const struct code_mapping *mapping);

/* An O_PATH descriptor of the process's root directory, or -1. */
int maps_open_root(pid_t thread);

/* Opens a regular file, with links resolved inside `root`. Never blocks on a FIFO or a device. */
int open_regular_in_root(int root, const char *path);
