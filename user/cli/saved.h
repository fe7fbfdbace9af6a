/* What the commands that read saved reports share. */
#pragma once

#include "user/cli/options.h"
#include "user/export/output_file.h"
#include "user/model/merge.h"

/* Reads the files that `options` names. Destroy the list whatever the result. */
bool saved_read(const struct options *options, snapshot_list *snapshots, struct error *error);

/* The same, merged into one; NULL on failure. */
struct snapshot *saved_read_merged(const struct options *options, struct error *error);

/* Writes to -o, or else to standard output. */
bool saved_write(const struct options *options, content_writer *write, const void *content,
                 struct error *error);
