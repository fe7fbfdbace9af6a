#include "user/cli/signals.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <unistd.h>

static const int HANDLED[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH};

bool signals_open(struct signals *signals, struct error *error)
{
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_SIZE(HANDLED); i++)
        sigaddset(&set, HANDLED[i]);
    /* Under nohup, memwatch is meant to outlive its terminal. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&set, SIGHUP);
    signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->fd < 0)
        return error_set_exhausted(error, "wait for signals", errno);

    /* A closed pipe or a size limit should be a failed write, not the end of the report. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
    /* If this is ignored, the kernel throws away a child's exit status. */
    signals->original_sigchld = signal(SIGCHLD, SIG_DFL);
    return true;
}

void signals_restore(const struct signals *signals)
{
    signal(SIGCHLD, signals->original_sigchld);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

bool signals_read(const struct signals *signals, struct signalfd_siginfo *signal)
{
    return read(signals->fd, signal, sizeof(*signal)) == sizeof(*signal);
}

bool signal_asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}
