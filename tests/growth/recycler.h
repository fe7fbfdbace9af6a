/* A pool that keeps two fork+exec workers running, as TVM's PopenPoolExecutor does. */
#pragma once

#include "tests/growth/paced.h"

#include <sys/wait.h>

enum { WORKER_LIFE_STEPS = 4 * STEPS_PER_SECOND, WORKER_START_UP_BYTES = 20000000 };

static inline void spawn_worker(const char *kind)
{
    if (fork() == 0) {
        execl("/proc/self/exe", "build-worker", "--worker", kind, NULL);
        abort();
    }
}

static inline void recycle_workers(const char *kind)
{
    spawn_worker(kind);
    sleep(2);
    do
        spawn_worker(kind);
    while (wait(NULL) > 0);
}

static inline int is_worker(char **argv)
{
    return argv[1] && strcmp(argv[1], "--worker") == 0;
}
