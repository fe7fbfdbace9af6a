/*
 * The benchmark's side of a loop in C. The first argument names a socket. Each line read there is
 * a number of units to do, and the answer is the CPU and wall nanoseconds that they took.
 */
#pragma once

#include "tests/workloads/workload.h"

#include <time.h>

static inline long nanoseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void serve_slices(const char *socket_number, void (*work)(long units))
{
    int driver = (int)number_from(socket_number);

    dprintf(driver, "%d\n", getpid());
    for (;;) {
        char line[32] = "";

        if (read(driver, line, sizeof(line) - 1) <= 0)
            return;
        long wall = nanoseconds_on(CLOCK_MONOTONIC);
        long cpu = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);

        work(number_from(line));
        cpu = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;
        wall = nanoseconds_on(CLOCK_MONOTONIC) - wall;
        dprintf(driver, "%ld %ld\n", cpu, wall);
    }
}
