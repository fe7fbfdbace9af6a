/* memwatch report FILE... */
#include "user/base/units.h"
#include "user/cli/commands.h"
#include "user/cli/saved.h"
#include "user/cli/say.h"
#include "user/export/formats.h"
#include "user/model/profile.h"

#include <unistd.h>

/* Stacks, globals and an interpreter's arenas have pages, but no block. */
static const double PAGES_OF_ANY_JOB = 10e6;

struct job {
    const struct format *format;
    struct export_request request;
};

static void write_job(const void *argument, FILE *out)
{
    const struct job *job = argument;

    job->format->write(&job->request, out);
}

static double bytes_in_profile(const struct snapshot *snapshot, const char *domain)
{
    double bytes = 0;

    vec_for_each (worker, &snapshot->workers) {
        vec_for_each (site, &(*worker)->sites)
            bytes += site_is_in_profile(site, domain) ? (double)site_bytes_in_use(site) : 0;
    }
    return bytes;
}

/* A profile of a heap that was hardly traced must not pass for a job with little memory. */
static void warn_if_thin(const struct export_request *request)
{
    double shown = bytes_in_profile(request->snapshot, request->domain);
    double pages = bytes_in_profile(request->snapshot, domain_name(DOMAIN_PAGES));

    if (shown <= 0)
        say("warning: no stack holds memory in %s; try --domain pages, or see the blind spots "
            "that the text format lists",
            request->domain ? request->domain : "the heap, mappings or CUDA");
    else if (!request->domain && pages > 2 * shown + PAGES_OF_ANY_JOB)
        say("warning: the heap, mappings and CUDA have stacks for only %s, and sampled pages for "
            "%s; try --domain pages",
            format_bytes(shown).text, format_bytes(pages).text);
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
        warn_if_thin(&job.request);
    bool is_written = saved_write(options, write_job, &job, &error);
    snapshot_destroy(snapshot);
    return is_written ? STATUS_DONE : say_failure(&error, STATUS_FAILED);
}
