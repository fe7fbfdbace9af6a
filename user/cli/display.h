/* Shows snapshots to the user: on the dashboard if there is one, and else as text. */
#pragma once

#include "tui/dashboard.h"
#include "user/base/job_pool.h"
#include "user/cli/options.h"
#include "user/cli/relay.h"
#include "user/cli/saver.h"

struct display {
    struct dashboard *dashboard;
    FILE *text;
    bool wants_updates;
    const struct options *options;
    struct tracer *tracer;
    struct job_pool *wishes; /* the tracer keeps a wish waiting while it attaches to a worker */
    const struct relay *relay;
    struct saver *saver;
    blind_spot_list warned;
    struct error trouble;
};

/* Whether `run` can have a dashboard, given a relay for the command's output. */
bool display_suits_run(const struct options *options);

/* `relay` may be NULL, and `run` then has no dashboard. */
void display_open(struct display *display, const struct options *options, struct tracer *tracer,
                  const struct relay *relay);

/* Call before the tracer is destroyed, and serve no keys afterwards. */
void display_finish_wishes(struct display *display);

/* Call when the saver's doorbell rings. */
void display_finish_saving(struct display *display);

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
