/* memwatch report FILE... */
#include "user/cli/commands.h"
#include "user/cli/saved.h"
#include "user/cli/say.h"
#include "user/export/formats.h"
#include "user/model/profile.h"

#include <unistd.h>

struct job {
    const struct format *format;
    struct export_request request;
};

static void write_job(const void *argument, FILE *out)
{
    const struct job *job = argument;

    job->format->write(&job->request, out);
}

/* An empty profile must not pass for a job without memory. */
static void warn_if_empty(const struct export_request *request)
{
    vec_for_each (worker, &request->snapshot->workers) {
        vec_for_each (site, &(*worker)->sites) {
            if (site_is_in_profile(site, request->domain) && site_bytes_in_use(site) > 0)
                return;
        }
    }
    say("warning: no stack holds memory in %s; try --domain pages, or see the blind spots that "
        "the text format lists",
        request->domain ? request->domain : "the heap, mappings or CUDA");
}

int command_report(const struct options *options)
{
    bool has_stdout = !options->output || output_path_is_stdout(options->output);
    struct error error;

    if (options->format->is_binary && has_stdout && isatty(STDOUT_FILENO)) {
        say("the %s format is not for a terminal; give -o FILE", options->format->name);
        return STATUS_USAGE;
    }
    struct snapshot *snapshot = saved_read_merged(options, &error);
    if (!snapshot)
        return say_failure(&error, STATUS_FAILED);

    struct job job = {options->format, {snapshot, options->domain, options->max_report}};
    if (job.format->is_profile)
        warn_if_empty(&job.request);
    bool is_written = saved_write(options, write_job, &job, &error);
    snapshot_destroy(snapshot);
    return is_written ? STATUS_DONE : say_failure(&error, STATUS_FAILED);
}
