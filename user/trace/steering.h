/* Feeds a worker's costs to its governor, and carries out what that decides. Not thread-safe. */
#pragma once

#include "user/trace/worker.h"

/* Call before the worker's first update. `is_newcomer` if it was born under watch. */
void steering_begin(struct worker_context *context, struct worker *worker, bool is_newcomer);

void steering_tick(struct worker_context *context, struct worker *worker);
void steering_wish(struct worker_context *context, struct worker *worker, enum tracing_wish wish);

/* At its exit, when its state is the final one. */
void steering_end(struct worker_context *context, struct worker *worker);
