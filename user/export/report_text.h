/* A saved report's bytes as UTF-8, whatever gzip, an editor or Windows made of them. */
#pragma once

#include "user/base/error.h"

#include <stddef.h>

/* After decompression. */
#define LARGEST_REPORT 1000000000

/* "-" is standard input. The caller frees the text, which ends with an uncounted NUL. */
char *report_text_load(const char *path, size_t *length, struct error *error);
