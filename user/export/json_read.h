/* A JSON report as a snapshot again. Unknown members are ignored. */
#pragma once

#include "user/base/error.h"
#include "user/model/snapshot.h"

/*
 * A NUL must follow the text. `file` names it in errors. `magnitude` starts at 0, and is carried
 * from one report to the next if their figures are to be added up, so that no sum can overflow.
 */
struct snapshot *json_read_text(const char *text, size_t length, const char *file,
                                uint64_t *magnitude, struct error *error);

/* The same for a file, which may be compressed; "-" is standard input. */
struct snapshot *json_read_file(const char *path, uint64_t *magnitude, struct error *error);
