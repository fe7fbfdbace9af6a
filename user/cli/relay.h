/*
 * Keeps a command's output off the dashboard without losing it. The command gets a terminal of its
 * own. A separate process copies from there to a nameless file, and once it is released, from the
 * file and then straight to the real terminal. It releases itself if memwatch dies, so that the
 * command never finds its output closed.
 */
#pragma once

#include "user/cli/signals.h"

struct relay {
    int terminal; /* the command's end */
    int spool;
    int control; /* a byte asks for all output so far to be passed on, and a byte answers */
};

/* Call before memwatch has threads or other descriptors. False if it can't be had. */
bool relay_start(struct relay *relay, const struct signals *signals);

/* In the command's process: replaces those of its standard streams that are terminals. */
void relay_hand_over(const struct relay *relay);

/* The last part of the output, from the start of a line. The caller frees it. */
char *relay_read_tail(const struct relay *relay);

/*
 * Returns once all output so far is on the terminal. From then on
 * it and typed lines pass through.
 */
void relay_release(const struct relay *relay);

void relay_close(struct relay *relay);
