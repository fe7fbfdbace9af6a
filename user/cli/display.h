/* Shows snapshots to the user: on the dashboard if there is one, and else as text. */
#pragma once

#include "tui/dashboard.h"
#include "user/cli/options.h"

struct display {
    struct dashboard *dashboard;
    FILE *text;
    bool wants_updates;
    struct snapshot *shown;
    blind_spot_list warned;
    struct error trouble;
};

void display_open(struct display *display, const struct options *options);

/* Gives the terminal back. Text can still be written afterwards. */
void display_close(struct display *display);

/* Only the dashboard shows these; NULL takes one away. */
void display_progress(struct display *display, const char *text);

/* Takes over `snapshot`, which may be NULL. `trouble` is empty, or is news of the files. */
void display_update(struct display *display, struct snapshot *snapshot,
                    const struct error *trouble);

/* Closes the display, and leaves a summary in its place. */
void display_finish(struct display *display, const struct snapshot *final);

/* Whether text could not be written, as after `| head`. */
bool display_is_broken(const struct display *display);
