/* Where -o and --metrics-file go. A file is replaced whole, so that nobody sees half of one. */
#pragma once

#include "user/base/error.h"

#include <stdio.h>
#include <sys/types.h>

struct file_owner {
    uid_t uid;
    gid_t gid;
};

struct output_kind {
    const char *noun; /* for messages */
    const char *option;
    mode_t mode;
    bool is_durable; /* it must outlast a crash of the machine */
};

/* Private and durable; readable by a collector, and neither. */
extern const struct output_kind REPORT_OUTPUT;
extern const struct output_kind METRICS_OUTPUT;

struct output_file;

/*
 * Checks now that `path` can be written, and leaves what is there alone. "-", a
 * device or a pipe is a stream. New files belong to `owner`.
 */
struct output_file *output_file_open(const char *path, const struct output_kind *kind,
                                     struct file_owner owner, struct error *error);

/* Takes NULL. */
void output_file_close(struct output_file *file);

bool output_path_is_stdout(const char *path);

/* A stream can't be replaced, so it should be written only once. */
bool output_file_is_stream(const struct output_file *file);

typedef void content_writer(const void *content, FILE *out);

/* On failure the file before stays in place. */
bool output_file_write(struct output_file *file, content_writer *write, const void *content,
                       struct error *error);
