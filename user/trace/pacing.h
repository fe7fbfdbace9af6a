/* Sets how finely a worker's gate samples. Not thread-safe. */
#pragma once

#include "user/trace/worker.h"

/* Call before the gate's probes are attached. It acts once for each new ledger. */
void pacing_tune(struct worker_context *context, struct worker *worker);

/* Samples more finely for a while if the model wishes to know more. Call it at each tick. */
void pacing_focus(struct worker *worker);

/* Corrects what the governor says, which knows nothing of samples. */
void pacing_describe(const struct worker *worker, struct tracing *tracing);

/* At its exit. */
void pacing_retire(struct worker_context *context, const struct worker *worker);

/* When memwatch ends, so that another one is not left to pay for every block. */
void pacing_restore(const struct worker *worker);
