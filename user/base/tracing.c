#include "user/base/tracing.h"

#include <math.h>

double sampling_error(double variance, double samples)
{
    return samples > 0 && variance > 0 ? 2 * sqrt(variance * (1 + 2 / samples)) : 0;
}

const char *mode_name(enum mode mode)
{
    static const char *const NAMES[MODES] = {"auto", "exact", "light"};

    return NAMES[mode];
}

const char *tracing_state_name(enum tracing_state state)
{
    static const char *const NAMES[TRACING_STATES] = {"exact", "sampled", "window", "paused",
                                                      "light"};

    return NAMES[state];
}
