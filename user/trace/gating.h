/* Puts the gate into a worker, sets its pace, and takes it out again. Not thread-safe. */
#pragma once

#include "user/trace/worker.h"

/* At an exec, which leaves nothing of the gate. */
void gating_restart(struct worker *worker);
void gating_inherit(struct worker *child, const struct worker *parent);

/* Tries for the allocators that wait for the gate. True if their routes are to be chosen anew. */
bool gating_graft(struct worker *worker);

/* Call before the gate's probes are attached. It acts once for each new ledger. */
void gating_tune(struct worker_context *context, struct worker *worker);

/* Samples more finely for a while if the model wishes to know more. Call it at each tick. */
void gating_focus(struct worker *worker);

/* Corrects what the governor says, which knows nothing of samples. */
void gating_describe(const struct worker *worker, struct tracing *tracing);

/* At its exit. */
void gating_retire(struct worker_context *context, const struct worker *worker);

/* When memwatch ends, so that another one is not left to pay for every block. */
void gating_restore_pace(const struct worker *worker);

/* Restores its allocators, unless another memwatch relies on the gate. Close its links first. */
bool gating_remove(const struct worker *worker, struct error *error);
