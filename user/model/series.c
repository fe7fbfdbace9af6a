#include "user/model/series.h"

#include <math.h>
#include <string.h>

enum { LEVEL_FACTOR = 8 };

static double width_of(size_t level)
{
    return SERIES_FINEST_SECONDS * pow(LEVEL_FACTOR, (double)level);
}

static bool is_same_interval(size_t level, double earlier, double later)
{
    double width = width_of(level);

    return floor(earlier / width) == floor(later / width);
}

static void widen(struct series_point *point, struct series_point more)
{
    if (more.low < point->low)
        *point = (struct series_point){more.time, more.low, point->high};
    point->high = fmaxf(point->high, more.high);
}

static void add_to_level(struct series *series, size_t level, struct series_point point)
{
    __typeof__(series->levels[0]) *points = &series->levels[level];

    if (points->count > 0 && is_same_interval(level, vec_last(points)->time, point.time)) {
        widen(vec_last(points), point);
        return;
    }
    if (points->count == SERIES_POINTS)
        memmove(points->items, points->items + 1, --points->count * sizeof(point));
    vec_push(points, point);
}

/* A level is made only when the one before is about to forget. */
static void add_point(struct series *series, struct series_point point)
{
    for (size_t level = 0; level < SERIES_LEVELS; level++) {
        if (level > 0 && series->levels[level].count == 0) {
            if (series->levels[level - 1].count < SERIES_POINTS)
                return;
            vec_for_each (finer, &series->levels[level - 1])
                add_to_level(series, level, *finer);
        }
        add_to_level(series, level, point);
    }
}

void series_add(struct series *series, double time, double value)
{
    bool is_empty = series->levels[0].count == 0;

    if (is_empty && value != 0 && series->has_begun)
        add_point(series, (struct series_point){series->now, 0, 0});
    if (!is_empty || value != 0)
        add_point(series, (struct series_point){time, (float)value, (float)value});
    if (!series->has_begun)
        series->start = time;
    series->has_begun = true;
    series->now = time;
    series->value = value;
}

void series_clear(struct series *series)
{
    for (size_t level = 0; level < SERIES_LEVELS; level++)
        vec_free(&series->levels[level]);
    *series = (struct series){0};
}

struct stretch series_since(const struct series *series, double time)
{
    size_t level = 0;

    while (level + 1 < SERIES_LEVELS && series->levels[level + 1].count > 0 &&
           series->levels[level].items[0].time > time)
        level++;
    struct stretch stretch = {series->levels[level].items, series->levels[level].count};

    while (stretch.count > 0 && stretch.points[0].time < time)
        stretch = (struct stretch){stretch.points + 1, stretch.count - 1};
    return stretch;
}

static double floor_of(const struct series_point *points, size_t count)
{
    float lowest = INFINITY;

    for (size_t i = 0; i < count; i++)
        lowest = fminf(lowest, points[i].low);
    return lowest;
}

double series_gain(const struct series *series, double seconds)
{
    struct stretch stretch = series_since(series, series->now - seconds);
    if (stretch.count < 2)
        return 0;
    size_t part = (stretch.count + 3) / 4;
    size_t last = stretch.count - part;
    double gain = floor_of(stretch.points + last, part) - floor_of(stretch.points, part);

    return gain * (double)(stretch.count - 1) / (double)last;
}

/* Appends the points before `until`, in at most `most` steps. */
static void add_to_curve(curve *drawn, struct stretch stretch, double until, size_t most)
{
    while (stretch.count > 0 && stretch.points[stretch.count - 1].time >= until)
        stretch.count--;
    size_t step = (stretch.count + most - 1) / most;

    for (size_t first = 0; first < stretch.count; first += step) {
        struct curve_point point = {.bytes = INT64_MIN};

        for (size_t i = first; i < first + step && i < stretch.count; i++) {
            int64_t high = llroundf(stretch.points[i].high);
            point = (struct curve_point){stretch.points[i].time,
                                         high > point.bytes ? high : point.bytes};
        }
        vec_push(drawn, point);
    }
}

curve series_curve(const struct series *series)
{
    size_t levels = 0;
    curve drawn = {0};

    while (levels < SERIES_LEVELS && series->levels[levels].count > 0)
        levels++;
    if (series->has_begun && levels == 0)
        vec_push(&drawn, (struct curve_point){series->start, 0});
    for (size_t level = levels; level-- > 0;) {
        struct stretch whole = {series->levels[level].items, series->levels[level].count};
        double until = level > 0 ? series->levels[level - 1].items[0].time : series->now;

        add_to_curve(&drawn, whole, until, (MOST_CURVE_POINTS - 2) / levels);
    }
    if (series->has_begun && (drawn.count == 0 || vec_last(&drawn)->time < series->now))
        vec_push(&drawn, (struct curve_point){series->now, llround(series->value)});
    return drawn;
}
