/* Time, in seconds. */
#pragma once

/* For intervals: never jumps, and starts at an arbitrary point. */
double clock_now(void);

/* The calling thread's processor time. */
double clock_spent(void);

/* Since 1970. */
double clock_wall(void);

/* A timeout for poll() that lasts until `deadline`, or for a minute if that is sooner. */
int clock_poll_timeout(double deadline);
