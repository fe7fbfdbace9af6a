/* memwatch -p PID */
#include "user/base/clock.h"
#include "user/cli/commands.h"
#include "user/cli/say.h"
#include "user/cli/session.h"

static const double PROGRESS_SECONDS = 0.01;

/* So that the very first stacks are whole; but a job that keeps loading libraries can't stall us.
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

static void announce(const pid_list *pids)
{
    if (pids->count == 1)
        say("watching PID %d and its descendants", pids->items[0]);
    else
        say("watching %zu PIDs and their descendants", pids->count);
}

static bool watch(struct session *session, struct error *error)
{
    const struct options *options = session->options;

    vec_for_each (pid, &options->pids) {
        if (!process_check_watchable(*pid, error))
            return false;
    }
    if (!session_open(session, error))
        return false;
    if (!tracer_adopt_trees(session->tracer, &options->pids))
        return error_set(error,
                         "PID %d exited while memwatch was starting; for a short job, use "
                         "`memwatch run`",
                         options->pids.items[0]);
    bool goes_on = wait_for_tables(session);
    tracer_arm(session->tracer);
    if (!session_collect(session, error))
        return false;
    if (goes_on && !session->display.dashboard)
        announce(&options->pids);
    if (goes_on)
        session_serve(session, clock_now() + options->duration,
                      tracer_idle_doorbell(session->tracer));
    return session_finish(session, error);
}

int command_watch(const struct options *options, const struct signals *signals)
{
    struct session session = {.options = options, .signals = signals};
    struct error error;
    bool succeeded = watch(&session, &error);

    session_close(&session);
    return succeeded ? STATUS_DONE : say_failure(&error, STATUS_FAILED);
}
