/*
 * Keeps a starting command from outrunning the tracer. With ptrace, it is paused
 * at each system call of the dynamic loader until the libraries mapped so far
 * have their probes and unwind tables; at its own first one it is let go for
 * good. Nothing is written into it, so if memwatch dies it simply runs on.
 */
#pragma once

#include "user/trace/tracer.h"

#include <pthread.h>
#include <semaphore.h>

struct hold {
    struct tracer *tracer;
    pid_t pid;
    pthread_t thread; /* ptrace answers only to the thread that attached */
    bool has_thread;
    sem_t has_tried;
};

/* Call before the child execs. Where ptrace is forbidden it runs free, and the gap is reported. */
void hold_start(struct hold *hold, struct tracer *tracer, pid_t pid);

/* Lets go, if that has not happened yet. Takes a zeroed struct, too. */
void hold_end(struct hold *hold);
