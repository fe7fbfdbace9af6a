/* One line that sets memory against its limit, with the time left. */
#pragma once

#include "tui/view.h"

struct meter {
    const char *label;
    int64_t bytes;
    int64_t bytes_per_second;
    const curve *history;
    struct memory_limit limit;
    double seconds_left;
};

void meter_draw(const struct view *view, struct area line, struct meter meter);
