#include "user/cli/session.h"

#include "user/base/clock.h"
#include "user/cli/say.h"

#include <poll.h>
#include <unistd.h>

enum { SOURCE_SIGNALS, SOURCE_KEYS, SOURCE_SNAPSHOTS, SOURCE_END, SOURCES };

bool session_open(struct session *session, struct error *error)
{
    const struct options *options = session->options;

    session->keeper = keeper_open(options, error);
    if (!session->keeper)
        return false;
    session->tracer = tracer_create(options->limits, &options->pools, error);
    if (session->tracer)
        display_open(&session->display, options);
    return session->tracer;
}

bool session_collect(struct session *session, struct error *error)
{
    session->collector =
        collector_start(session->tracer, session->keeper, session->options->interval, error);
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
        else if (signal.ssi_signo == SIGWINCH && session->display.dashboard)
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

    while (!sources[SOURCE_END].revents && clock_now() < deadline) {
        if (poll(sources, SOURCES, clock_poll_timeout(deadline)) <= 0)
            continue;
        if ((sources[SOURCE_SIGNALS].revents && !serve_signals(session)) ||
            (sources[SOURCE_KEYS].revents && !serve_keys(session, sources[SOURCE_KEYS].revents)) ||
            (sources[SOURCE_SNAPSHOTS].revents && !serve_snapshot(session)))
            return false;
    }
    return true;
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

bool session_finish(struct session *session, struct error *error)
{
    struct snapshot *final = collector_finish(session->collector);

    /* Detach first: the job need not wait for a long write. The report next: the terminal may
     * block. */
    session->collector = NULL;
    tracer_destroy(session->tracer);
    session->tracer = NULL;
    bool is_saved = keeper_save(session->keeper, final, error);
    if (wait_for_reader(session)) {
        display_finish(&session->display, final);
        if (keeper_rescue_note(session->keeper))
            say("%s", keeper_rescue_note(session->keeper));
    }
    snapshot_destroy(final);
    return is_saved;
}

void session_close(struct session *session)
{
    display_close(&session->display);
    if (session->collector)
        snapshot_destroy(collector_finish(session->collector));
    tracer_destroy(session->tracer);
    keeper_close(session->keeper);
}
