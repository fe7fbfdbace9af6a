/* memwatch run -- CMD... */
#include "user/base/clock.h"
#include "user/cli/commands.h"
#include "user/cli/hold.h"
#include "user/cli/say.h"
#include "user/cli/session.h"

static bool launch(struct session *session, struct child *child, struct hold *hold,
                   struct error *error)
{
    if (!session_open(session, error))
        return false;
    if (!tracer_adopt_held(session->tracer, child->pid))
        return error_set(error, "the command was killed before it could start; run it again");
    tracer_arm(session->tracer);
    hold_start(hold, session->tracer, child->pid);
    if (!child_go(child, error))
        return false;
    if (!session->display.dashboard)
        say("watching PID %d and its descendants", child->pid);
    return session_collect(session, error);
}

static bool watch_child(struct session *session, struct child *child, struct error *error)
{
    struct hold hold = {0};
    bool is_launched = launch(session, child, &hold, error);

    if (is_launched)
        session_serve(session, clock_now() + session->options->duration, child->exit_fd);
    hold_end(&hold);
    return is_launched && session_finish(session, error);
}

int command_run(const struct options *options, const struct signals *signals)
{
    struct child child;
    struct error error;
    struct relay relay;
    struct relay *used_relay =
        display_suits_run(options) && relay_start(&relay, signals) ? &relay : NULL;

    if (!child_prepare(&child, options->program, signals, used_relay, &error))
        return say_failure(&error, STATUS_FAILED);

    struct session session = {
        .options = options, .signals = signals, .child = &child, .relay = used_relay};
    bool succeeded = watch_child(&session, &child, &error);
    session_close(&session);
    if (!succeeded)
        say("%s", error.message);
    else if (used_relay && !child_has_exited(&child))
        say("the command runs on unwatched; Ctrl-C interrupts it");

    /* Whatever became of the watching, the command runs to its own end. */
    int status = child_wait(&child, signals);
    if (used_relay)
        relay_close(used_relay);
    if (status == 0 && !succeeded)
        return STATUS_FAILED;
    return status == 0 && session.grows_too_fast ? STATUS_GROWS : status;
}
