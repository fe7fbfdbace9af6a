/* The process behind relay.h. */
#pragma once

#include "user/cli/signals.h"

/* Returns once memwatch has let go of `control` and nobody has the command's terminal open. */
void relay_process_run(int master, int spool, int control, const struct signals *signals);

/* Gives the command's terminal the size of the real one. */
void relay_copy_size(int master);
