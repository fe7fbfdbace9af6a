#include "user/base/tracing.h"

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
