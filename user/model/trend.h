/*
 * Rates of change, by least squares with exponentially fading weights. Series
 * that are sampled together share one clock, so each needs only two numbers;
 * a series that joins later counts as zero until then.
 */
#pragma once

/* Samples this old have about a third of the weight of the newest. */
#define TREND_MEMORY_SECONDS 20.0

/* Weighted sums over sample times, counted back from the newest. A zeroed one has no samples. */
struct trend_clock {
    double now;
    double step; /* from the sample before to the newest */
    double fade; /* over that step */
    double weight;
    double time;
    double time_squared;
};

struct trend {
    double value;
    double value_by_time;
};

/* Starts a new sample. Follow it with one trend_add() for each series. */
void trend_clock_tick(struct trend_clock *clock, double now);
void trend_add(struct trend *trend, const struct trend_clock *clock, double value);

/* Per second; 0 until there are two samples. */
double trend_rate(const struct trend *trend, const struct trend_clock *clock);
