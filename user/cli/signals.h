/* Turns signals into something that poll() can wait for. */
#pragma once

#include "user/base/error.h"

#include <signal.h>
#include <sys/signalfd.h>

struct signals {
    int fd;
    sigset_t original_mask;
    sighandler_t original_sigchld;
};

/* Call before starting any thread. */
bool signals_open(struct signals *signals, struct error *error);

/* For a child about to exec: undoes all that signals_open() changed. */
void signals_restore(const struct signals *signals);

/* False if none is waiting. */
bool signals_read(const struct signals *signals, struct signalfd_siginfo *signal);

bool signal_asks_to_stop(int number);
