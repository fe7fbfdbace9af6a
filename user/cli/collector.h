/* The thread that takes looks, keeps the model and the report file, and hands out snapshots. */
#pragma once

#include "user/export/report_file.h"
#include "user/trace/tracer.h"

struct collector;

/* Takes the first look and writes the first report before it returns. `report` may be NULL. */
struct collector *collector_start(struct tracer *tracer, struct report_file *report,
                                  double interval, struct error *error);

/* Readable when collector_take() has something. */
int collector_doorbell(const struct collector *collector);

/*
 * The newest snapshot, which the caller destroys; or NULL. `trouble` says why
 * the report could not be written last time, and is empty if it could.
 */
struct snapshot *collector_take(struct collector *collector, struct error *trouble);

/* Takes a last look, destroys the collector, and returns the final snapshot, as yet unwritten. */
struct snapshot *collector_finish(struct collector *collector);
