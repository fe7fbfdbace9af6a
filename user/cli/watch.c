/* memwatch -p PID, memwatch --cgroup PATH */
#include "user/base/clock.h"
#include "user/cli/cgroup_census.h"
#include "user/cli/commands.h"
#include "user/cli/say.h"
#include "user/cli/session.h"

#include <math.h>

static const double PROGRESS_SECONDS = 0.01;

/*
 * So that the very first stacks are whole; but a job that keeps
 * loading libraries can't stall us.
 */
static const double LONGEST_WAIT_FOR_TABLES = 15;

/* False if the user asked to stop. */
static bool wait_for_tables(struct session *session)
{
    double deadline = clock_now() + LONGEST_WAIT_FOR_TABLES;

    for (size_t left;
         (left = tracer_pending_tables(session->tracer)) > 0 && clock_now() < deadline;) {
        AUTO_FREE char *progress = must_format("Building unwind tables: %zu to go", left);

        display_progress(&session->display, progress);
        if (!session_serve(session, clock_now() + PROGRESS_SECONDS, -1))
            return false;
    }
    display_progress(&session->display, NULL);
    return true;
}

static void announce(const struct options *options, const struct cgroup_census *census)
{
    const pid_list *pids = &options->pids;

    if (census)
        say("watching cgroup %s", options->cgroup);
    else if (pids->count == 1)
        say("watching PID %d and its descendants", pids->items[0]);
    else
        say("watching %zu PIDs and their descendants", pids->count);
    if (census && census->hidden > 0)
        say("warning: %zu of its processes are outside memwatch's PID namespace, and are not "
            "watched; run memwatch on the host",
            census->hidden);
}

/* Until the time is up, the user asks to stop, or there is nothing left to watch. */
static void serve(struct session *session, struct cgroup_census *census)
{
    double deadline = clock_now() + session->options->duration;

    if (!census) {
        session_serve(session, deadline, tracer_idle_doorbell(session->tracer));
        return;
    }
    while (session_serve(session, fmin(deadline, census->next_time), -1) &&
           clock_now() < deadline && census_take(census))
        session_adopt(session, &census->members);
}

/* `census` is NULL unless the roots are a cgroup's. */
static bool watch(struct session *session, const pid_list *roots, struct cgroup_census *census,
                  struct error *error)
{
    if (!session_open(session, error))
        return false;
    if (!session_adopt(session, roots))
        return error_set(error,
                         "PID %d exited while memwatch was starting; for a short job, use "
                         "`memwatch run`",
                         roots->items[0]);
    bool goes_on = wait_for_tables(session);
    if (census && census_take(census))
        session_adopt(session, &census->members);
    session_arm(session);
    if (!session_collect(session, error))
        return false;
    if (goes_on && !session->display.dashboard)
        announce(session->options, census);
    if (goes_on)
        serve(session, census);
    return session_finish(session, error);
}

static bool watch_pids(struct session *session, struct error *error)
{
    vec_for_each (pid, &session->options->pids) {
        if (!process_check_watchable(*pid, error))
            return false;
    }
    return watch(session, &session->options->pids, NULL, error);
}

static bool watch_cgroup(struct session *session, struct error *error)
{
    CLEANUP(census_close) struct cgroup_census census;

    return census_open(&census, session->options->cgroup, error) &&
           watch(session, &census.members, &census, error);
}

int command_watch(const struct options *options, const struct signals *signals)
{
    struct session session = {.options = options, .signals = signals};
    struct error error;
    bool succeeded =
        options->cgroup ? watch_cgroup(&session, &error) : watch_pids(&session, &error);

    session_close(&session);
    if (!succeeded)
        return say_failure(&error, STATUS_FAILED);
    return session.grows_too_fast ? STATUS_GROWS : STATUS_DONE;
}
