/* Puts the gate into a worker, and takes it out again. Not thread-safe. */
#pragma once

#include "user/trace/worker.h"

/* At an exec, which leaves nothing of the gate. */
void gating_restart(struct worker *worker);
void gating_inherit(struct worker *child, const struct worker *parent);

/* Tries for the allocators that wait for the gate. True if their routes are to be chosen anew. */
bool gating_graft(struct worker *worker);

/* Restores its allocators, unless another memwatch relies on the gate. Close its links first. */
bool gating_remove(const struct worker *worker, struct error *error);
