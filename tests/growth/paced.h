/* Work at a known rate. The clock is absolute, so a busy machine delays steps but drops none. */
#pragma once

#include "tests/workloads/workload.h"

#include <time.h>

enum { STEPS_PER_SECOND = 50, FOREVER = 1 << 30 };

/* Calls `step` with 0, 1, 2... */
static inline void repeat(long steps, void (*step)(long number))
{
    const long second = 1000000000;
    struct timespec due;

    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long number = 0; number < steps; number++) {
        step(number);
        due.tv_nsec += second / STEPS_PER_SECOND;
        due.tv_sec += due.tv_nsec / second;
        due.tv_nsec %= second;
        while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) != 0) {
        }
    }
}

/* A macro, so that the caller is the frame that allocates and writes. */
#define touched(size)                          \
    ({                                         \
        size_t size_ = (size);                 \
        keep(memset(malloc(size_), 1, size_)); \
    })

static inline void churn(int pairs)
{
    for (int i = 0; i < pairs; i++)
        free(keep(malloc(16 + (size_t)i % 64 * 16)));
}

/* Runs `body` in a child, which then exits. */
static inline pid_t in_child(void (*body)(void))
{
    pid_t child = fork();

    require(child >= 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}
