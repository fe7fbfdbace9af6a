/* The thread that takes looks, keeps the model and the files, and hands out snapshots. */
#pragma once

#include "user/cli/keeper.h"
#include "user/trace/tracer.h"

struct collector;

/* Takes the first look and saves it before it returns. */
struct collector *collector_start(struct tracer *tracer, struct keeper *keeper, double interval,
                                  struct error *error);

/* Readable when collector_take() has something. */
int collector_doorbell(const struct collector *collector);

/*
 * The newest snapshot, which the caller destroys; or NULL. `trouble` says why
 * a file could not be written last time, or where an OOM kill's report went; or is empty.
 */
struct snapshot *collector_take(struct collector *collector, struct error *trouble);

/* Takes a last look, destroys the collector, and returns the final snapshot, as yet unwritten. */
struct snapshot *collector_finish(struct collector *collector);
