#include "user/cli/save_pace.h"

#include <math.h>

/* With the wait for the next look and the write itself, a file is then never 5 s old. */
static const double LONGEST_SAVE_PERIOD = 1.9;

/* Within that period, saves are put off until they take no more than this share of the time. */
static const double USUAL_TIME_SAVING = 0.1;

/* A slow disk gets a rest as long as the write, but one stall must not hold up the next save. */
static const double LONGEST_REST = 5;

bool save_is_due(struct save_pace pace, double now, bool is_refresh)
{
    double age = now - pace.last_start;

    if (age < pace.last_duration + fmin(pace.last_duration, LONGEST_REST))
        return false;
    return pace.has_unsaved_kill || age >= LONGEST_SAVE_PERIOD ||
           (is_refresh && age >= pace.last_duration / USUAL_TIME_SAVING);
}
