/*
 * The flight recorder: keeps the report and the metrics on disk. One thread uses it at a time,
 * except that keeper_notice() may be called while another is in keeper_write().
 */
#pragma once

#include "user/cli/options.h"
#include "user/model/snapshot.h"

struct keeper;

/* Checks the paths, and writes nothing yet. `options` must outlive it. */
struct keeper *keeper_open(const struct options *options, struct error *error);

/* Takes NULL. */
void keeper_close(struct keeper *keeper);

/* A kill makes a save due at once. Without -o, an OOM kill also starts a report. */
void keeper_notice(struct keeper *keeper, const struct observation *observation);

bool keeper_is_due(const struct keeper *keeper, bool is_refresh);

/* Call when the snapshot for keeper_write() is taken. What is noticed later needs another save. */
void keeper_begin_save(struct keeper *keeper);

/* Adds the host to `snapshot`, and writes each file. One that fails stays as it was. */
bool keeper_write(struct keeper *keeper, struct snapshot *snapshot, struct error *error);

/* Both of these at once. */
bool keeper_save(struct keeper *keeper, struct snapshot *snapshot, struct error *error);

/* Says where an OOM kill's report is, once that has been written without -o; else NULL. */
const char *keeper_rescue_note(const struct keeper *keeper);
