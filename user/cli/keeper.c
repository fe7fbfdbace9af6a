#include "user/cli/keeper.h"

#include "user/base/clock.h"
#include "user/base/text.h"
#include "user/cli/invoker.h"
#include "user/cli/save_pace.h"
#include "user/cli/this_host.h"
#include "user/export/formats.h"
#include "user/export/metrics.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

struct keeper {
    const struct options *options;
    host_list host;
    struct output_file *report;
    struct output_file *metrics;
    struct save_pace pace;
    pid_t noticed_victim; /* the first of the OOM killer's */
    pid_t victim;         /* the same, as the save in progress knows it */
    char *rescue_path;
    char *rescue_note;
};

struct keeper *keeper_open(const struct options *options, struct error *error)
{
    struct keeper *keeper = must_calloc(1, sizeof(*keeper));
    struct file_owner owner = invoker_identity();
    bool is_open = true;

    keeper->options = options;
    vec_push(&keeper->host, this_host(options));
    if (options->output)
        is_open =
            (keeper->report = output_file_open(options->output, &REPORT_OUTPUT, owner, error));
    if (is_open && options->metrics)
        is_open =
            (keeper->metrics = output_file_open(options->metrics, &METRICS_OUTPUT, owner, error));
    if (is_open)
        return keeper;
    keeper_close(keeper);
    return NULL;
}

void keeper_close(struct keeper *keeper)
{
    if (!keeper)
        return;
    output_file_close(keeper->report);
    output_file_close(keeper->metrics);
    hosts_free(&keeper->host);
    free(keeper->rescue_path);
    free(keeper->rescue_note);
    free(keeper);
}

void keeper_notice(struct keeper *keeper, const struct observation *observation)
{
    vec_for_each (worker, &observation->workers) {
        enum exit_reason reason = worker->facts.exit.reason;

        keeper->pace.has_unsaved_kill |= reason == KILLED_BY_SIGNAL || reason == KILLED_BY_OOM;
        if (reason == KILLED_BY_OOM && !keeper->noticed_victim)
            keeper->noticed_victim = worker->facts.pid;
    }
}

bool keeper_is_due(const struct keeper *keeper, bool is_refresh)
{
    return (keeper->report || keeper->metrics || keeper->noticed_victim) &&
           save_is_due(keeper->pace, clock_now(), is_refresh);
}

static bool try_rescue_in(struct keeper *keeper, const char *directory, struct error *error)
{
    time_t now = time(NULL);
    char date[32];

    strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    free(keeper->rescue_path);
    keeper->rescue_path =
        must_format("%s/memwatch-oom-%s-%d.json", directory, date, keeper->victim);
    keeper->report =
        output_file_open(keeper->rescue_path, &REPORT_OUTPUT, invoker_identity(), error);
    return keeper->report;
}

/* A service's working directory is the root, which is no place for files. */
static bool open_rescue(struct keeper *keeper, struct error *error)
{
    AUTO_FREE char *here = getcwd(NULL, 0);

    return (here && strcmp(here, "/") != 0 && try_rescue_in(keeper, here, error)) ||
           try_rescue_in(keeper, "/var/tmp", error) || try_rescue_in(keeper, "/tmp", error);
}

struct contents {
    struct export_request request;
    const char *watch;
};

static void write_report(const void *contents, FILE *out)
{
    export_json(&((const struct contents *)contents)->request, out);
}

static void write_metrics(const void *argument, FILE *out)
{
    const struct contents *contents = argument;

    metrics_write(contents->request.snapshot, contents->watch, out);
}

static bool is_wanted(const struct output_file *file, const struct snapshot *snapshot)
{
    return file && (snapshot->is_final || !output_file_is_stream(file));
}

static bool save_report(struct keeper *keeper, const struct snapshot *snapshot, struct error *error)
{
    struct contents contents = {.request = {snapshot, .most_bytes = keeper->options->max_report}};

    if (keeper->victim && !keeper->report && !open_rescue(keeper, error))
        return false;
    if (is_wanted(keeper->report, snapshot) &&
        !output_file_write(keeper->report, write_report, &contents, error))
        return false;
    if (keeper->rescue_path && !keeper->rescue_note)
        keeper->rescue_note = must_format("the OOM killer ended PID %d; a report is saved in %s",
                                          keeper->victim, keeper->rescue_path);
    return true;
}

static bool save_metrics(struct keeper *keeper, const struct snapshot *snapshot,
                         struct error *error)
{
    if (!is_wanted(keeper->metrics, snapshot))
        return true;

    const char *name = path_basename(keeper->options->metrics);
    size_t suffix_length = text_ends_with(name, ".prom") ? strlen(".prom") : 0;
    AUTO_FREE char *watch = must_format("%.*s", (int)(strlen(name) - suffix_length), name);
    return output_file_write(keeper->metrics, write_metrics,
                             &(struct contents){{.snapshot = snapshot}, watch}, error);
}

void keeper_begin_save(struct keeper *keeper)
{
    keeper->pace.last_start = clock_now();
    keeper->pace.has_unsaved_kill = false;
    keeper->victim = keeper->noticed_victim;
}

bool keeper_write(struct keeper *keeper, struct snapshot *snapshot, struct error *error)
{
    struct error second_error;

    hosts_add_all(&snapshot->hosts, &keeper->host);
    bool has_report = save_report(keeper, snapshot, error);
    bool has_metrics = save_metrics(keeper, snapshot, has_report ? error : &second_error);
    keeper->pace.last_duration = clock_now() - keeper->pace.last_start;
    return has_report && has_metrics;
}

bool keeper_save(struct keeper *keeper, struct snapshot *snapshot, struct error *error)
{
    keeper_begin_save(keeper);
    return keeper_write(keeper, snapshot, error);
}

const char *keeper_rescue_note(const struct keeper *keeper)
{
    return keeper->rescue_note;
}
