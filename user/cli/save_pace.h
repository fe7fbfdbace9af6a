/* When the flight recorder writes its files again. */
#pragma once

#include <stdbool.h>

struct save_pace {
    double last_start;
    double last_duration;
    bool has_unsaved_kill;
};

/* Ask after each look. `is_refresh` says whether the display has just been refreshed. */
bool save_is_due(struct save_pace pace, double now, bool is_refresh);
