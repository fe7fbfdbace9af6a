/* Where -o goes. A file is replaced whole, so that a reader never sees half a report. */
#pragma once

#include "user/base/error.h"
#include "user/model/snapshot.h"

struct file_owner {
    uid_t uid;
    gid_t gid;
};

struct report_file;

/*
 * Checks now that `path` can be written, and leaves what is there alone. "-", a
 * device or a pipe is a stream, which gets only the final report. New files are
 * private to `owner`.
 */
struct report_file *report_file_open(const char *path, struct file_owner owner,
                                     struct error *error);

/* Takes NULL. */
void report_file_close(struct report_file *file);

bool report_path_is_stdout(const char *path);

/* On failure the report before stays in place. */
bool report_file_write(struct report_file *file, const struct snapshot *snapshot,
                       struct error *error);
