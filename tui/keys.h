/* The keys, in one table that also makes the key bar and the help. */
#pragma once

#include "tui/input.h"
#include "tui/view.h"

struct binding {
    int keys[3];
    unsigned needs; /* abilities; of the rows that have a key, the first that is able gets it */
    void (*act)(struct view *view, int amount);
    int amount;
    const char *label;
    const char *brief; /* for the key bar; or NULL */
    const char *help;  /* NULL where another row's covers it */
};

/* Ends with a zeroed one. */
extern const struct binding BINDINGS[];

void keys_handle(struct view *view, struct input input);
