#include "user/cli/display.h"

#include "user/base/text.h"
#include "user/cli/say.h"
#include "user/export/output_file.h"
#include "user/export/text.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A job that keeps loading new bad files should not flood the log. */
enum { MOST_WARNINGS = 20 };

struct wish {
    struct tracer *tracer;
    uint64_t worker_id;
    enum tracing_wish wish;
};

static void pass_wish_on(void *argument)
{
    AUTO_FREE struct wish *wish = argument;

    tracer_wish(wish->tracer, wish->worker_id, wish->wish);
}

static void trace(void *context, uint64_t worker_id, enum tracing_wish kind)
{
    struct display *display = context;
    struct wish *wish = must_calloc(1, sizeof(*wish));

    *wish = (struct wish){display->tracer, worker_id, kind};
    if (!display->wishes)
        display->wishes = job_pool_create("mw-wish", 1);
    job_pool_submit(display->wishes, pass_wish_on, wish);
}

void display_finish_wishes(struct display *display)
{
    job_pool_destroy(display->wishes);
    display->wishes = NULL;
}

void display_finish_saving(struct display *display)
{
    AUTO_FREE char *outcome = saver_finish(display->saver);

    display->saver = NULL;
    dashboard_saved(display->dashboard, outcome);
}

static void save(void *context, const struct snapshot *snapshot)
{
    struct display *display = context;

    display->saver = saver_start(snapshot, display->options);
    if (saver_doorbell(display->saver) < 0)
        display_finish_saving(display);
}

static char *read_output(void *context)
{
    return relay_read_tail(((struct display *)context)->relay);
}

static bool is_stdout_a_file(const struct options *options)
{
    return output_path_is_stdout(options->output) || output_path_is_stdout(options->metrics);
}

static bool may_take_stdout(const struct options *options)
{
    return !options->no_tui && !is_stdout_a_file(options);
}

/* The keys must come from the terminal, and not from a pipe that is meant for the command. */
bool display_suits_run(const struct options *options)
{
    return may_take_stdout(options) && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
           dashboard_is_possible();
}

void display_open(struct display *display, const struct options *options, struct tracer *tracer,
                  const struct relay *relay)
{
    /* Under `run`, standard output is the command's, as with time(1). */
    bool is_run = options->command == COMMAND_RUN;
    struct dashboard_hooks hooks = {display, true, trace, save, relay ? read_output : NULL};

    *display = (struct display){
        .dashboard = may_take_stdout(options) && (!is_run || relay) ? dashboard_open(hooks) : NULL,
        .text = is_run || is_stdout_a_file(options) ? stderr : stdout,
        .wants_updates = !is_run,
        .options = options,
        .tracer = tracer,
        .relay = relay,
    };
    if (relay && !display->dashboard)
        relay_release(relay);
}

void display_close(struct display *display)
{
    AUTO_FREE char *outcome = display->saver ? saver_finish(display->saver) : NULL;

    dashboard_close(display->dashboard);
    display_finish_wishes(display);
    if (display->relay)
        relay_release(display->relay);
    if (outcome)
        say("%s", outcome);
    blind_spots_free(&display->warned);
    *display = (struct display){.text = display->text};
}

/* A blocked write would keep signals and the deadline waiting, with the probes still on. */
static bool can_write(FILE *stream)
{
    struct pollfd output = {.fd = fileno(stream), .events = POLLOUT};

    return poll(&output, 1, 0) > 0;
}

void display_progress(struct display *display, const char *text)
{
    if (display->dashboard && can_write(stdout))
        dashboard_set_notice(display->dashboard, text);
}

static void warn_once(struct display *display, const blind_spot_list *spots, pid_t pid,
                      bool is_final)
{
    vec_for_each (spot, spots) {
        size_t known = display->warned.count;

        /* A command that is still starting has yet to load its libraries. */
        if (spot->kind == BLIND_POOL_NOT_FOUND && !display->wants_updates && !is_final)
            continue;
        if (!blind_kind_is_warned_of(spot->kind) || known >= MOST_WARNINGS)
            continue;
        blind_spots_add(&display->warned, spot->kind, 1, spot->detail);
        if (display->warned.count == known)
            continue;
        AUTO_FREE char *summary = blind_spot_summary(spot);
        if (pid != 0)
            say("warning: PID %d: %s", pid, summary);
        else
            say("warning: %s", summary);
    }
}

static void warn_of_grave_spots(struct display *display, const struct snapshot *snapshot)
{
    warn_once(display, &snapshot->blind_spots, 0, snapshot->is_final);
    vec_for_each (worker, &snapshot->workers)
        warn_once(display, &(*worker)->facts.blind_spots, (*worker)->facts.pid, snapshot->is_final);
}

static void show_trouble(struct display *display, const struct error *trouble)
{
    if (strcmp(trouble->message, display->trouble.message) == 0)
        return;
    AUTO_FREE char *text = trouble->message[0] ? text_to_printable(trouble->message) : NULL;

    display->trouble = *trouble;
    if (display->dashboard)
        dashboard_set_notice(display->dashboard, text);
    else if (text)
        say("warning: %s", text);
}

void display_update(struct display *display, struct snapshot *snapshot, const struct error *trouble)
{
    if (!can_write(display->text) || !can_write(stderr)) {
        snapshot_destroy(snapshot);
        return;
    }
    show_trouble(display, trouble);
    if (!snapshot)
        return;
    if (display->dashboard) {
        dashboard_show(display->dashboard, snapshot);
    } else {
        warn_of_grave_spots(display, snapshot);
        if (display->wants_updates)
            text_write_update(snapshot, display->text);
        fflush(display->text);
        snapshot_destroy(snapshot);
    }
}

void display_finish(struct display *display, const struct snapshot *final)
{
    if (!display->dashboard)
        warn_of_grave_spots(display, final);
    display_close(display);
    text_write_summary(final, display->text);
    if (isatty(fileno(display->text)))
        text_write_conclusion(final, display->text);
    fflush(display->text);
}

bool display_is_broken(const struct display *display)
{
    return display->wants_updates && ferror(display->text);
}
