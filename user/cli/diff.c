/* memwatch diff OLD NEW */
#include "user/cli/commands.h"
#include "user/cli/saved.h"
#include "user/cli/say.h"
#include "user/export/diff_output.h"
#include "user/export/formats.h"

static void write_text(const void *diff, FILE *out)
{
    diff_write_text(diff, out);
}

static void write_json(const void *diff, FILE *out)
{
    diff_write_json(diff, out);
}

int command_diff(const struct options *options)
{
    CLEANUP(snapshots_destroy) snapshot_list sides = {0};
    struct error error;

    if (!saved_read(options, &sides, &error))
        return say_failure(&error, STATUS_FAILED);

    CLEANUP(diff_free) struct diff diff = diff_create(sides.items[BEFORE], sides.items[AFTER]);
    content_writer *write = options->format->write == export_json ? write_json : write_text;
    return saved_write(options, write, &diff, &error) ? STATUS_DONE
                                                      : say_failure(&error, STATUS_FAILED);
}
