#include "user/cli/session.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/cli/fail_over.h"
#include "user/cli/say.h"

#include <math.h>
#include <poll.h>
#include <unistd.h>

enum { SOURCE_SIGNALS, SOURCE_KEYS, SOURCE_SNAPSHOTS, SOURCE_SAVER, SOURCE_END, SOURCES };

bool session_open(struct session *session, struct error *error)
{
    const struct options *options = session->options;

    session->keeper = keeper_open(options, error);
    if (!session->keeper)
        return false;
    session->tracer = tracer_create(options->limits, options->policy, &options->pools, error);
    if (session->tracer)
        display_open(&session->display, options, session->tracer, session->relay);
    return session->tracer;
}

/* A slow step. Its results are kept apart from the session, which the main thread is using. */
struct errand {
    void (*run)(struct errand *errand);
    const struct session *session;
    const pid_list *roots;
    struct error *error;
    bool is_adopted;
    struct collector *collector;
    int doorbell;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;

    errand->run(errand);
    doorbell_ring(errand->doorbell);
    return NULL;
}

/* `progress` may be NULL. */
static void await(struct session *session, struct errand *errand, const char *progress)
{
    AUTO_CLOSE int doorbell = session->display.dashboard ? doorbell_create() : -1;
    pthread_t thread;

    errand->session = session;
    errand->doorbell = doorbell;
    if (doorbell < 0 || !thread_start(&thread, "mw-start", run_errand, errand)) {
        errand->run(errand);
        return;
    }
    if (progress)
        display_progress(&session->display, progress);
    if (!session_serve(session, INFINITY, doorbell))
        display_progress(&session->display, "Stopping");
    else if (progress)
        display_progress(&session->display, NULL);
    pthread_join(thread, NULL);
}

static void adopt(struct errand *errand)
{
    errand->is_adopted = tracer_adopt_trees(errand->session->tracer, errand->roots);
}

bool session_adopt(struct session *session, const pid_list *roots)
{
    struct errand errand = {adopt, .roots = roots};

    await(session, &errand, session->collector ? NULL : "Finding the workers");
    return errand.is_adopted;
}

static void arm(struct errand *errand)
{
    tracer_arm(errand->session->tracer);
}

void session_arm(struct session *session)
{
    await(session, &(struct errand){.run = arm}, "Attaching probes");
}

static void collect(struct errand *errand)
{
    const struct session *session = errand->session;

    errand->collector = collector_start(session->tracer, session->keeper,
                                        session->options->interval, errand->error);
}

bool session_collect(struct session *session, struct error *error)
{
    struct errand errand = {collect, .error = error};

    await(session, &errand, "Taking the first look");
    session->collector = errand.collector;
    return session->collector;
}

static bool serve_signals(struct session *session)
{
    bool goes_on = true;

    for (struct signalfd_siginfo signal; signals_read(session->signals, &signal);) {
        if (session->child)
            child_forward(session->child, &signal);
        else if (signal_asks_to_stop((int)signal.ssi_signo))
            goes_on = false;
        if (signal.ssi_signo == SIGWINCH && session->display.dashboard)
            dashboard_resize(session->display.dashboard);
    }
    return goes_on;
}

static bool serve_keys(struct session *session, short events)
{
    return !(events & (POLLHUP | POLLERR)) && dashboard_read_keys(session->display.dashboard);
}

/* With nobody reading and no report to keep, watching would only slow the job. */
static bool serve_snapshot(struct session *session)
{
    struct error trouble;
    struct snapshot *snapshot = collector_take(session->collector, &trouble);

    display_update(&session->display, snapshot, &trouble);
    return session->options->output || session->options->metrics ||
           !display_is_broken(&session->display);
}

static bool serve_sources(struct session *session, const struct pollfd *sources)
{
    if (sources[SOURCE_SAVER].revents)
        display_finish_saving(&session->display);
    return (!sources[SOURCE_SIGNALS].revents || serve_signals(session)) &&
           (!sources[SOURCE_KEYS].revents || serve_keys(session, sources[SOURCE_KEYS].revents)) &&
           (!sources[SOURCE_SNAPSHOTS].revents || serve_snapshot(session));
}

bool session_serve(struct session *session, double deadline, int end_fd)
{
    bool has_keys = session->display.dashboard && isatty(STDIN_FILENO);
    struct pollfd sources[SOURCES] = {
        [SOURCE_SIGNALS] = {session->signals->fd, POLLIN, 0},
        [SOURCE_KEYS] = {has_keys ? STDIN_FILENO : -1, POLLIN, 0},
        [SOURCE_SNAPSHOTS] = {session->collector ? collector_doorbell(session->collector) : -1,
                              POLLIN, 0},
        [SOURCE_END] = {end_fd, POLLIN, 0},
    };

    while (!session->is_stopping && !sources[SOURCE_END].revents && clock_now() < deadline) {
        bool has_work = dashboard_has_work(session->display.dashboard);

        sources[SOURCE_SAVER] = (struct pollfd){saver_doorbell(session->display.saver), POLLIN, 0};
        int ready = poll(sources, SOURCES, has_work ? 0 : clock_poll_timeout(deadline));
        if (ready > 0)
            session->is_stopping = !serve_sources(session, sources);
        else if (has_work)
            dashboard_work(session->display.dashboard);
    }
    return !session->is_stopping;
}

/* False if the user would rather stop than wait for a reader. */
static bool wait_for_reader(struct session *session)
{
    struct pollfd sources[] = {
        {.fd = fileno(session->display.text), .events = POLLOUT},
        {.fd = session->signals->fd, .events = POLLIN},
    };

    while (poll(sources, ARRAY_SIZE(sources), -1) < 0 || !sources[0].revents) {
        if (!serve_signals(session))
            return false;
    }
    return true;
}

/* Returns what is left to say once the terminal is free, or NULL. */
static char *detach(struct session *session)
{
    struct error error;
    bool is_clean = !session->tracer || tracer_unhook(session->tracer, &error);

    tracer_destroy(session->tracer);
    session->tracer = NULL;
    return is_clean ? NULL : must_strdup(error.message);
}

bool session_finish(struct session *session, struct error *error)
{
    display_progress(&session->display, "Removing the probes");
    display_finish_wishes(&session->display);
    struct snapshot *final = collector_finish(session->collector);

    /*
     * Detach first: the job need not wait for a long write. The
     * report next: the terminal may block.
     */
    session->collector = NULL;
    AUTO_FREE char *warning = detach(session);
    bool is_saved = keeper_save(session->keeper, final, error);
    if (wait_for_reader(session)) {
        display_finish(&session->display, final);
        if (warning)
            say("warning: %s", warning);
        if (keeper_rescue_note(session->keeper))
            say("%s", keeper_rescue_note(session->keeper));
    }
    session->grows_too_fast = fail_over_trips(final, session->options->fail_over);
    snapshot_destroy(final);
    return is_saved;
}

void session_close(struct session *session)
{
    display_close(&session->display);
    if (session->collector)
        snapshot_destroy(collector_finish(session->collector));
    free(detach(session));
    keeper_close(session->keeper);
}
