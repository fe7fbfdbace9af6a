/*
 * What `-p` and `run` have in common: the parts of one spell of
 * watching, and the loop that serves them.
 */
#pragma once

#include "user/cli/child.h"
#include "user/cli/collector.h"
#include "user/cli/display.h"

struct session {
    const struct options *options;
    const struct signals *signals;
    const struct child *child; /* under `run`, signals go to it instead of ending the session */
    const struct relay *relay; /* under `run` with a dashboard */
    bool is_stopping;
    struct keeper *keeper;
    struct tracer *tracer;
    struct collector *collector;
    struct display display;
    bool grows_too_fast; /* for --fail-over; known once it is finished */
};

/*
 * Checks the report's path, loads the tracer and opens the
 * display. Close it whatever the result.
 */
bool session_open(struct session *session, struct error *error);

/* As tracer_adopt_trees() and tracer_arm(), but the dashboard answers keys meanwhile. */
bool session_adopt(struct session *session, const pid_list *roots);
void session_arm(struct session *session);

/*
 * Takes the first look, which replaces any earlier report, and
 * goes on looking in the background.
 */
bool session_collect(struct session *session, struct error *error);

/*
 * Serves signals, keys and snapshots until `deadline` or until `end_fd` is
 * readable. False if the user asked to stop.
 */
bool session_serve(struct session *session, double deadline, int end_fd);

/* Takes the last look, detaches, and writes the summary and the final report. */
bool session_finish(struct session *session, struct error *error);

void session_close(struct session *session);
