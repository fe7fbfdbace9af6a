#include "user/model/shape.h"

#include "user/model/fit.h"
#include "user/model/teeth.h"

#include <math.h>

/* An allocator takes memory in steps of 128 KiB, and less than 17 MB a day troubles nobody. */
static const double SMALLEST_GAIN = 512e3;
static const double SLOWEST_RATE = 200;

/* Multiples of the noise. The property tests measure what the first lets through. */
static const double SIGNIFICANT_GAIN = 10;
static const double CLEAR_GAIN = 25;

/* Each part of a steady rise takes its share. A step has parts that don't. */
static const double SLOWEST_PART = 0.35;

/* A second half this much slower is a warm-up; if that is beyond doubt, less is enough. */
static const double SLOWING = 0.65;
static const double CERTAIN_SLOWING = 0.85;
static const double CERTAIN_ERRORS = 4;

/* A long, even decay shows only over longer spans. Its first part is not a start-up's burst. */
static const double GENTLE_SLOWING = 0.93;
static const double BURST_FACTOR = 1.5;

/* A rise must top nearly all of this many spans before it, or it is only a wander. */
static const double LOOK_BACK_SPANS = 16;
static const double LOOK_BACK_QUANTILE = 0.9;

/* A rise is over when it has lately gained under this share of what it should have. */
static const double STALLED_SHARE = 0.25;
static const double SHORTEST_STALL_SECONDS = 4;
static const double SHORTEST_STALL_SHARE = 1.0 / 64;

/*
 * A new rate differs by this share. It has also led this many times the noise away from
 * the old, unless its line is that much straighter, as after a pause.
 */
static const double RATE_CHANGE = 0.08;
static const double RATE_CHANGE_NOISES = 4;
static const double STRAIGHTER_FACTOR = 10;

/* A sawtooth has ended when it is this much above its peaks, or this many periods late. */
static const double PEAK_MARGIN = 1.2;
static const double MOST_PERIODS_LATE = 2.5;

/* Noise makes a tooth now and then, but a short one, among many other falls. */
enum { TEETH_PER_IRREGULAR = 3, FEWEST_RAMP_POINTS = 16 };

/*
 * A step comes after a rest, and makes all but the edges of its
 * rise in a small part of the time.
 */
static const double STEP_EDGE = 0.15;
static const double LONGEST_STEP_SHARE = 0.2;

/* For a short life. Jobs make it lumpy, so its two quarters need only be roughly alike. */
static const double SMALLEST_LATE_GAIN = 128e3;
static const double SHORTEST_LATE_SECONDS = 0.6;
static const double LEAST_QUARTER_PACE = 0.4;
enum { FEWEST_LATE_POINTS = 3 };

const char *shape_kind_name(enum shape_kind kind)
{
    static const char *const NAMES[SHAPE_KINDS] = {"too-early", "flat", "steady",
                                                   "warm-up",   "step", "sawtooth"};

    return NAMES[kind];
}

static double gain_of(const struct fit *fit)
{
    return fit->rate * fit->seconds;
}

static bool rises_throughout(const struct fit *fit)
{
    for (size_t part = 0; part < FIT_SLOPES; part++) {
        if (fit->slopes[part] < fit->rate * SLOWEST_PART)
            return false;
    }
    return fit->rate >= SLOWEST_RATE &&
           gain_of(fit) >= fmax(SMALLEST_GAIN, SIGNIFICANT_GAIN * fit->noise);
}

static bool is_slowing(const struct fit *fit)
{
    double early = fit->slopes[0] + fit->slopes[1];
    double late = fit->slopes[2] + fit->slopes[3];
    double shortfall = (early - late) * fit->seconds / FIT_BLOCKS;

    return late < early * SLOWING ||
           (late < early * CERTAIN_SLOWING && shortfall > CERTAIN_ERRORS * fit->level_error);
}

static bool decays_evenly(const struct fit *fit)
{
    const double *slopes = fit->slopes;

    for (size_t part = 1; part < FIT_SLOPES; part++) {
        if (slopes[part] <= 0 || slopes[part] > slopes[part - 1] * GENTLE_SLOWING)
            return false;
    }
    return slopes[0] / slopes[1] < BURST_FACTOR * slopes[2] / slopes[3];
}

static bool breaks_new_ground(const struct series *series, const struct fit *fit)
{
    double start = series->now - fit->seconds;
    struct stretch past = series_since(series, start - LOOK_BACK_SPANS * fit->seconds);
    double lows[SERIES_POINTS];
    size_t count = 0;

    for (; count < past.count && past.points[count].time < start; count++)
        lows[count] = past.points[count].low;
    return count == 0 || fit->levels[1] >= quantile_of(lows, count, LOOK_BACK_QUANTILE);
}

static bool has_stalled(const struct series *series, const struct fit *fit)
{
    double seconds = fmax(fmax(SHORTEST_STALL_SECONDS, fit->seconds * SHORTEST_STALL_SHARE),
                          CLEAR_GAIN * fit->noise / fit->rate);

    return seconds < fit->seconds && series_since(series, series->now - seconds).count > 2 &&
           series_gain(series, seconds) < fit->rate * seconds * STALLED_SHARE;
}

static bool is_steady(const struct series *series, const struct fit *fit)
{
    return rises_throughout(fit) && !is_slowing(fit) && breaks_new_ground(series, fit) &&
           !has_stalled(series, fit);
}

static bool fit_last(const struct series *series, double seconds, struct fit *fit)
{
    struct stretch stretch = series_since(series, series->now - seconds);

    if (stretch.count >= FEWEST_FIT_POINTS)
        *fit = fit_line(stretch);
    return stretch.count >= FEWEST_FIT_POINTS;
}

static bool shows_new_rate(const struct fit *fit, double old_rate, double old_noise)
{
    double change = fabs(fit->rate - old_rate);

    return rises_throughout(fit) && gain_of(fit) >= CLEAR_GAIN * fit->noise &&
           change > old_rate * RATE_CHANGE &&
           (change * fit->seconds > RATE_CHANGE_NOISES * old_noise ||
            fit->noise * STRAIGHTER_FACTOR < old_noise);
}

/* The longest span is the most exact, unless a shorter one clearly shows a new rate. */
static struct shape steady_shape(const struct series *series, const struct fit *longest)
{
    struct shape shape = {SHAPE_STEADY, .rate = longest->rate, .seconds = longest->seconds};
    struct fit fit;

    for (int halvings = 1; ldexp(longest->seconds, -halvings) >= SHORTEST_TREND_SECONDS;
         halvings++) {
        if (fit_last(series, ldexp(longest->seconds, -halvings), &fit) &&
            shows_new_rate(&fit, shape.rate, longest->noise))
            shape.rate = fit.rate;
    }
    return shape;
}

/* After a single tooth, the next ramp may be a second one or a leak. */
static bool read_teeth(const struct series *series, double seconds, struct shape *shape)
{
    struct teeth teeth = teeth_find(series_since(series, series->now - seconds));
    if (teeth.count == 0 || teeth.irregular * TEETH_PER_IRREGULAR > teeth.count ||
        series->value > teeth.peak * PEAK_MARGIN)
        return false;
    bool is_sure = teeth.count > 1 && teeth.points >= FEWEST_RAMP_POINTS;
    double period = teeth.count > 1
                        ? (teeth.last_fall - teeth.first_fall) / (teeth.count + teeth.irregular - 1)
                        : teeth.rise_seconds;

    *shape = (struct shape){is_sure ? SHAPE_SAWTOOTH : SHAPE_TOO_EARLY,
                            !is_sure,
                            teeth.rise / teeth.rise_seconds,
                            period * teeth.count,
                            teeth.peak,
                            period};
    return series->now - teeth.last_fall <= period * MOST_PERIODS_LATE;
}

/* Coarse points miss teeth, so the shortest span that has enough of them gives the figures. */
static struct shape sharpen_teeth(const struct series *series, struct shape shape, double seconds)
{
    struct shape finer;

    for (int halvings = 1;
         read_teeth(series, ldexp(seconds, -halvings), &finer) && finer.kind == SHAPE_SAWTOOTH;
         halvings++) {
        finer.seconds = shape.seconds;
        shape = finer;
    }
    return shape;
}

static bool is_step(struct stretch whole, double gain)
{
    size_t before = 0;
    size_t during = 0;

    for (size_t i = 0; i < whole.count; i++) {
        double share = (whole.points[i].low - whole.points[0].low) / gain;

        before += share < STEP_EDGE;
        during += share >= STEP_EDGE && share < 1 - STEP_EDGE;
    }
    return before > during && (double)during <= (double)whole.count * LONGEST_STEP_SHARE;
}

static struct shape resting_shape(const struct series *series)
{
    struct stretch whole = series_since(series, series->start);
    struct shape shape = {.kind = SHAPE_FLAT};
    struct fit recent = {0};

    if (!fit_last(series, SHORTEST_TREND_SECONDS, &recent) && whole.count < FEWEST_FIT_POINTS)
        return (struct shape){.kind = whole.count > 0 && series->value != whole.points[0].low
                                          ? SHAPE_TOO_EARLY
                                          : SHAPE_FLAT};
    shape.is_rising = rises_throughout(&recent);

    double gain = series->value - whole.points[0].low;
    if (gain >= fmax(SMALLEST_GAIN, SIGNIFICANT_GAIN * recent.noise))
        shape.kind = is_step(whole, gain) ? SHAPE_STEP : SHAPE_WARM_UP;
    return shape;
}

/* Most series are flat, and need no more than this. */
static bool has_moved(const struct series *series)
{
    struct stretch whole = series_since(series, series->start);

    for (size_t i = 0; i < whole.count; i++) {
        if (fmax(whole.points[i].high - series->value, series->value - whole.points[i].low) >=
            SMALLEST_GAIN / 2)
            return true;
    }
    return false;
}

/* The longest span that shows anything decides: a ramp can be part of a tooth, or of a decay. */
struct shape shape_of(const struct series *series, double from)
{
    double age = series->now - fmax(series->start, from);
    bool is_decaying = false;
    bool has_one_tooth = false;
    struct shape shape;
    struct fit fit;

    if (age < SHORTEST_TREND_SECONDS)
        return read_teeth(series, age, &shape) ? shape : (struct shape){.kind = SHAPE_TOO_EARLY};
    if (!has_moved(series))
        return (struct shape){.kind = SHAPE_FLAT};
    for (int doublings = (int)ceil(log2(age / SHORTEST_TREND_SECONDS)); doublings >= 0;
         doublings--) {
        double seconds = fmin(ldexp(SHORTEST_TREND_SECONDS, doublings), age);

        if (!fit_last(series, seconds, &fit))
            continue;
        if (!is_decaying && !has_one_tooth && is_steady(series, &fit))
            return steady_shape(series, &fit);
        bool has_teeth = read_teeth(series, seconds, &shape);
        if (has_teeth && shape.kind == SHAPE_SAWTOOTH)
            return sharpen_teeth(series, shape, seconds);
        has_one_tooth |= has_teeth;
        is_decaying |= decays_evenly(&fit);
    }
    return has_one_tooth ? (struct shape){SHAPE_TOO_EARLY, .is_rising = true}
                         : resting_shape(series);
}

static double least_squares_rate(struct stretch stretch)
{
    double mean_time = 0;
    double covariance = 0;
    double variance = 0;

    for (size_t i = 0; i < stretch.count; i++)
        mean_time += stretch.points[i].time / (double)stretch.count;
    for (size_t i = 0; i < stretch.count; i++) {
        double time = stretch.points[i].time - mean_time;

        covariance += time * (stretch.points[i].low - stretch.points[0].low);
        variance += time * time;
    }
    return covariance / variance;
}

/* By time, since looks can come at very uneven intervals on a busy machine. */
static bool rises_in_both_halves(struct stretch stretch)
{
    const struct series_point *first = stretch.points;
    const struct series_point *middle = first + stretch.count / 2;
    const struct series_point *last = first + stretch.count - 1;
    double gain_share = (middle->low - first->low) / (last->low - first->low);
    double time_share = (middle->time - first->time) / (last->time - first->time);

    return gain_share >= time_share * LEAST_QUARTER_PACE &&
           1 - gain_share >= (1 - time_share) * LEAST_QUARTER_PACE;
}

/* A life that was hardly seen must not pass for a flat one. A series of zeroes has no points. */
static bool is_too_seldom_seen(struct stretch late)
{
    return late.count == 1 ||
           (late.count == 2 && late.points[1].low - late.points[0].low >= SMALLEST_LATE_GAIN);
}

struct shape shape_of_life(const struct series *series, double from, bool was_slowed)
{
    struct stretch late = series_since(series, from);

    if (series->now - fmax(from, series->start) < SHORTEST_LATE_SECONDS || is_too_seldom_seen(late))
        return (struct shape){.kind = SHAPE_TOO_EARLY};
    /* What it frees on its way out is no part of its life. */
    for (size_t most = late.count / 3;
         most > 0 && late.points[late.count - 1].low < late.points[late.count - 2].low; most--)
        late.count--;
    if (late.count < FEWEST_LATE_POINTS)
        return (struct shape){.kind = SHAPE_FLAT};

    const struct series_point *first = late.points;
    const struct series_point *last = first + late.count - 1;
    double rate = least_squares_rate(late);

    if (last->low - first->low < SMALLEST_LATE_GAIN || rate <= 0 ||
        (!was_slowed && !rises_in_both_halves(late)))
        return (struct shape){.kind = SHAPE_FLAT};
    return (struct shape){SHAPE_STEADY, .rate = rate, .seconds = last->time - first->time};
}
