#include "user/cli/child.h"

#include "user/cli/invoker.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALLED_STATUS_BASE = 128 };

__attribute__((noreturn)) static void become_command(int channel, char **program,
                                                     const struct signals *signals,
                                                     const struct invoker *invoker)
{
    char go;

    if (read(channel, &go, 1) == 1) {
        signals_restore(signals);
        if (invoker_become(invoker))
            execvp(program[0], program);
        int cause = errno;
        send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool child_prepare(struct child *child, char **program, const struct signals *signals,
                   struct relay *relay, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_exhausted(error, "start the command", errno);

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    CLEANUP(invoker_free) struct invoker invoker = invoker_look_up();
    pid_t pid = fork();
    if (pid == 0) {
        close(ours);
        if (relay)
            relay_hand_over(relay);
        become_command(theirs, program, signals, &invoker);
    }
    if (relay)
        close(take_fd(&relay->terminal));
    int exit_fd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (exit_fd < 0)
        return error_set_exhausted(error, "start the command", errno);
    *child = (struct child){program[0], pid, exit_fd, take_fd(&ours)};
    return true;
}

bool child_go(struct child *child, struct error *error)
{
    int cause = 0;

    /* A successful exec closes the other end. */
    send(child->channel, "", 1, MSG_NOSIGNAL);
    if (read(child->channel, &cause, sizeof(cause)) != sizeof(cause))
        return true;
    return error_set(error, "cannot run %s: %s; %s", child->name, strerror(cause),
                     cause == ENOENT ? "give its full path, since sudo resets PATH"
                                     : "check that the invoking user may execute it");
}

void child_forward(const struct child *child, const struct signalfd_siginfo *signal)
{
    /*
     * A terminal signals the whole foreground group, except that a
     * hangup goes to its leader alone.
     */
    bool got_it_too = signal->ssi_code == SI_KERNEL && getpgid(child->pid) == getpgrp() &&
                      (signal->ssi_signo != SIGHUP || getsid(0) != getpid());

    if (!got_it_too)
        kill(child->pid, (int)signal->ssi_signo);
}

bool child_has_exited(const struct child *child)
{
    return poll(&(struct pollfd){.fd = child->exit_fd, .events = POLLIN}, 1, 0) > 0;
}

int child_wait(struct child *child, const struct signals *signals)
{
    struct pollfd sources[] = {
        {.fd = child->exit_fd, .events = POLLIN},
        {.fd = signals->fd, .events = POLLIN},
    };
    int status = 0;

    close(take_fd(&child->channel));
    while (poll(sources, ARRAY_SIZE(sources), -1) < 0 || !sources[0].revents) {
        for (struct signalfd_siginfo signal; signals_read(signals, &signal);)
            child_forward(child, &signal);
    }
    waitpid(child->pid, &status, 0);
    close(take_fd(&child->exit_fd));
    return WIFSIGNALED(status) ? SIGNALLED_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
