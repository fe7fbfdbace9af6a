/* What `memwatch report` can write. A new format is one file, and a row in formats.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct snapshot;

struct export_request {
    const struct snapshot *snapshot;
    const char *domain;  /* of a profile; NULL for those that add up */
    uint64_t most_bytes; /* of JSON, in a page or by itself */
};

struct format {
    const char *name;
    const char *endings[2]; /* of the file names that imply it */
    bool is_binary;
    bool is_profile;
    void (*write)(const struct export_request *request, FILE *out);
};

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);

/* Text, unless `path` implies another; NULL if that is none of these. Takes NULL. */
const struct format *format_for_path(const char *path);

void export_text(const struct export_request *request, FILE *out);
void export_json(const struct export_request *request, FILE *out);
void export_html(const struct export_request *request, FILE *out);
void export_pprof(const struct export_request *request, FILE *out);
void export_folded(const struct export_request *request, FILE *out);
