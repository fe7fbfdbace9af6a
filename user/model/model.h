/* Takes in observations and gives out snapshots. It does no I/O, and is handed the time. */
#pragma once

#include "user/model/snapshot.h"

/* Beyond either, the least telling exited workers are forgotten, and counted. */
#define MOST_EXITED_WORKERS 1000
#define MOST_EXITED_SITES 250000

/* This many are kept whatever their size. */
#define FEWEST_EXITED_WORKERS 16

struct model;

/* `now` is on the observations' clock; `wall_time` is the same moment in seconds since 1970. */
struct model *model_create(double now, double wall_time);

/* Takes NULL. */
void model_destroy(struct model *model);

void model_observe(struct model *model, const struct observation *observation);

/* The caller destroys it. It stays valid whatever becomes of the model. */
struct snapshot *model_snapshot(const struct model *model, bool is_final);
