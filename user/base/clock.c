#include "user/base/clock.h"

#include <math.h>
#include <time.h>

static const double LONGEST_POLL_SECONDS = 60;

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double clock_spent(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

double clock_wall(void)
{
    return seconds_on(CLOCK_REALTIME);
}

int clock_poll_timeout(double deadline)
{
    return (int)ceil(fmin(fmax(deadline - clock_now(), 0), LONGEST_POLL_SECONDS) * 1000);
}
