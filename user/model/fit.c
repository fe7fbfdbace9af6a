#include "user/model/fit.h"

#include <math.h>

/* For normal noise: the deviation by the median distance, and a median's error by a mean's. */
static const double DEVIATION_BY_MEDIAN = 1.48;
static const double MEDIAN_ERROR_BY_MEANS = 1.25;

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double quantile_of(double *values, size_t count, double share)
{
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;

    qsort(values, count, sizeof(*values), compare_values);
    if (below + 1 >= count)
        return values[below];
    return values[below] + (place - (double)below) * (values[below + 1] - values[below]);
}

static void measure_block(struct stretch stretch, size_t block, double *time, double *level)
{
    size_t first = block * stretch.count / FIT_BLOCKS;
    size_t count = (block + 1) * stretch.count / FIT_BLOCKS - first;
    const struct series_point *points = stretch.points + first;
    double lows[SERIES_POINTS];

    for (size_t i = 0; i < count; i++)
        lows[i] = points[i].low;
    *time = (points[(count - 1) / 2].time + points[count / 2].time) / 2;
    *level = quantile_of(lows, count, 0.5);
}

static double noise_about(struct stretch stretch, double rate)
{
    double residues[SERIES_POINTS];

    for (size_t i = 0; i < stretch.count; i++)
        residues[i] =
            stretch.points[i].low - rate * (stretch.points[i].time - stretch.points[0].time);
    double centre = quantile_of(residues, stretch.count, 0.5);

    for (size_t i = 0; i < stretch.count; i++)
        residues[i] = fabs(residues[i] - centre);
    return DEVIATION_BY_MEDIAN * quantile_of(residues, stretch.count, 0.5);
}

struct fit fit_line(struct stretch stretch)
{
    struct fit fit = {.seconds = stretch.points[stretch.count - 1].time - stretch.points[0].time};
    double times[FIT_BLOCKS];
    double slopes[FIT_BLOCKS * FIT_SLOPES / 2];
    size_t pairs = 0;

    for (size_t block = 0; block < FIT_BLOCKS; block++) {
        measure_block(stretch, block, &times[block], &fit.levels[block]);
        for (size_t earlier = 0; earlier < block; earlier++)
            slopes[pairs++] =
                (fit.levels[block] - fit.levels[earlier]) / (times[block] - times[earlier]);
        if (block > 0)
            fit.slopes[block - 1] = slopes[pairs - 1];
    }
    fit.rate = quantile_of(slopes, pairs, 0.5);
    fit.noise = noise_about(stretch, fit.rate);
    fit.level_error = MEDIAN_ERROR_BY_MEANS * fit.noise / sqrt((double)stretch.count / FIT_BLOCKS);
    return fit;
}
