/* A thread that serves a BPF ring on a timer, and sooner when BPF says that it is filling up. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Returns true if it has more to do at once. */
typedef bool ring_task(void *context);

struct ring_thread {
    pthread_t thread;
    bool is_running;
    int stop_doorbell;
    int ring;
    ring_task *task;
    void *context;
};

/* Sets errno on failure. */
bool ring_thread_start(struct ring_thread *thread, const char *name, int ring, ring_task *task,
                       void *context);

/* Takes one that was never started, if it is zeroed. */
void ring_thread_stop(struct ring_thread *thread);
