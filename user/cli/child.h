/* The command that `memwatch run` starts. */
#pragma once

#include "user/cli/relay.h"

#include <sys/types.h>

struct child {
    const char *name;
    pid_t pid;
    int exit_fd; /* readable once it has exited */
    int channel; /* carries the word to go one way, and a failed exec's errno the other */
};

/*
 * Forks a process that waits for child_go(). Call this before memwatch has
 * threads or has raised its limits, so that the command inherits neither's effects.
 * `relay` may be NULL.
 */
bool child_prepare(struct child *child, char **program, const struct signals *signals,
                   struct relay *relay, struct error *error);

/* Lets it exec, and waits to hear whether that worked. */
bool child_go(struct child *child, struct error *error);

/* Passes a signal on, unless the command got it from the terminal already. */
void child_forward(const struct child *child, const struct signalfd_siginfo *signal);

bool child_has_exited(const struct child *child);

/*
 * Waits for its end, passing signals on; one that never got the word just
 * exits. Returns its status as a shell would.
 */
int child_wait(struct child *child, const struct signals *signals);
