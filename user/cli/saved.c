#include "user/cli/saved.h"

#include "user/cli/invoker.h"
#include "user/cli/say.h"
#include "user/export/json_read.h"

#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool saved_read(const struct options *options, snapshot_list *snapshots, struct error *error)
{
    uint64_t magnitude = 0;

    vec_for_each (path, &options->files) {
        if (options->output && is_same_file(options->output, *path))
            return error_set(error, "-o would replace the report %s; give it another name", *path);

        struct snapshot *snapshot = json_read_file(*path, &magnitude, error);
        if (!snapshot)
            return false;
        vec_push(snapshots, snapshot);
    }
    return true;
}

static bool is_same_run(const struct snapshot *a, const struct snapshot *b)
{
    return a->started_at == b->started_at && a->hosts.count == 1 && b->hosts.count == 1 &&
           strcmp(a->hosts.items->name, b->hosts.items->name) == 0 &&
           strcmp(a->hosts.items->command_line, b->hosts.items->command_line) == 0;
}

static void warn_of_repeats(const struct options *options, const snapshot_list *snapshots)
{
    for (size_t later = 0; later < snapshots->count; later++) {
        size_t earlier = 0;

        while (earlier < later && !is_same_run(snapshots->items[earlier], snapshots->items[later]))
            earlier++;
        if (earlier < later)
            say("warning: %s and %s are of the same run, which now counts twice; to compare "
                "them, use `memwatch diff`",
                options->files.items[earlier], options->files.items[later]);
    }
}

struct snapshot *saved_read_merged(const struct options *options, struct error *error)
{
    CLEANUP(snapshots_destroy) snapshot_list snapshots = {0};

    if (!saved_read(options, &snapshots, error))
        return NULL;
    warn_of_repeats(options, &snapshots);
    return snapshots_merge(&snapshots);
}

bool saved_write(const struct options *options, content_writer *write, const void *content,
                 struct error *error)
{
    struct output_file *file = output_file_open(options->output ? options->output : "-",
                                                &REPORT_OUTPUT, invoker_identity(), error);
    bool is_written = file && output_file_write(file, write, content, error);

    output_file_close(file);
    return is_written;
}
