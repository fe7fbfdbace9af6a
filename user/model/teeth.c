#include "user/model/teeth.h"

#include <math.h>

/* Smaller teeth are not worth a finding, and quicker ones are a program's ordinary work. */
static const double SMALLEST_TOOTH = 4e6;
static const double SHORTEST_RAMP_SECONDS = 1;
enum { FEWEST_RISING_STEPS = 3 };

/* A tooth takes this much of the whole range, and ends when it has lost half of its rise. */
static const double LEAST_OF_RANGE = 0.3;
static const double FALL_SHARE = 0.5;

/* A ramp has no step over half its rise, goes back little, and takes far longer than its fall. */
static const double LARGEST_STEP_SHARE = 0.5;
static const double MOST_BACKTRACKING = 0.15;
static const double LONGEST_FALL_SHARE = 0.35;

static double rise_of(const struct series_point *trough, const struct series_point *peak)
{
    return peak->low - trough->low;
}

static bool is_tooth(const struct series_point *trough, const struct series_point *peak,
                     const struct series_point *fall)
{
    double rise = rise_of(trough, peak);
    double seconds = peak->time - trough->time;
    double backtracking = 0;
    unsigned rising_steps = 0;

    for (const struct series_point *point = trough; point < peak; point++) {
        double step = rise_of(point, point + 1);

        if (step > rise * LARGEST_STEP_SHARE)
            return false;
        rising_steps += step > 0;
        backtracking += fmax(-step, 0);
    }
    return rising_steps >= FEWEST_RISING_STEPS && seconds >= SHORTEST_RAMP_SECONDS &&
           backtracking <= rise * MOST_BACKTRACKING &&
           (fall == peak + 1 || fall->time - peak->time <= seconds * LONGEST_FALL_SHARE);
}

static void note_fall(struct teeth *teeth, const struct series_point *trough,
                      const struct series_point *peak, const struct series_point *fall)
{
    if (teeth->count + teeth->irregular == 0)
        teeth->first_fall = fall->time;
    teeth->last_fall = fall->time;
    if (!is_tooth(trough, peak, fall)) {
        teeth->irregular++;
        return;
    }
    teeth->count++;
    teeth->points += (unsigned)(peak - trough);
    teeth->rise += rise_of(trough, peak);
    teeth->rise_seconds += peak->time - trough->time;
    teeth->peak = fmax(teeth->peak, fmaxf(peak->high, fall->high));
}

static double range_of_lows(struct stretch stretch)
{
    float lowest = INFINITY;
    float highest = -INFINITY;

    for (size_t i = 0; i < stretch.count; i++) {
        lowest = fminf(lowest, stretch.points[i].low);
        highest = fmaxf(highest, stretch.points[i].low);
    }
    return highest - lowest;
}

struct teeth teeth_find(struct stretch stretch)
{
    double smallest = fmax(SMALLEST_TOOTH, range_of_lows(stretch) * LEAST_OF_RANGE);
    const struct series_point *trough = stretch.points;
    const struct series_point *peak = trough;
    struct teeth teeth = {0};

    for (size_t i = 1; i < stretch.count; i++) {
        const struct series_point *point = &stretch.points[i];
        double rise = rise_of(trough, peak);
        bool has_fallen = rise >= smallest && rise_of(point, peak) >= rise * FALL_SHARE;

        if (has_fallen)
            note_fall(&teeth, trough, peak, point);
        if (has_fallen || point->low <= trough->low)
            trough = peak = point;
        else if (point->low > peak->low)
            peak = point;
    }
    return teeth;
}
