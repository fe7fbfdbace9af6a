#include "user/model/trend.h"

#include <math.h>

/* Samples closer together than this, in seconds, would turn any flicker into a huge rate. */
static const double SMALLEST_SPREAD = 0.02;

void trend_clock_tick(struct trend_clock *clock, double now)
{
    double step = clock->weight > 0 ? now - clock->now : 0;
    double fade = exp(-step / TREND_MEMORY_SECONDS);

    *clock = (struct trend_clock){
        .now = now,
        .step = step,
        .fade = fade,
        .weight = fade * clock->weight + 1,
        .time = fade * (clock->time - step * clock->weight),
        .time_squared =
            fade * (clock->time_squared - 2 * step * clock->time + step * step * clock->weight),
    };
}

void trend_add(struct trend *trend, const struct trend_clock *clock, double value)
{
    trend->value_by_time = clock->fade * (trend->value_by_time - clock->step * trend->value);
    trend->value = clock->fade * trend->value + value;
}

double trend_rate(const struct trend *trend, const struct trend_clock *clock)
{
    double spread = clock->weight * clock->time_squared - clock->time * clock->time;

    if (spread <= pow(SMALLEST_SPREAD * clock->weight, 2))
        return 0;
    return (clock->weight * trend->value_by_time - clock->time * trend->value) / spread;
}
