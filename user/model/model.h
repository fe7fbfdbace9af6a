/* Takes in observations and gives out snapshots. It does no I/O, and is handed the time. */
#pragma once

#include "user/model/snapshot.h"

struct model;

/* `now` is on the observations' clock; `wall_time` is the same moment in seconds since 1970. */
struct model *model_create(double now, double wall_time, struct tracing_policy policy);

/* Takes NULL. */
void model_destroy(struct model *model);

void model_observe(struct model *model, const struct observation *observation);

typedef VEC(uint64_t) worker_id_list;

/* The workers whose heap the last observation showed to be worth a window. Until the next one. */
const worker_id_list *model_wanted_workers(const struct model *model);

/* The caller destroys it. It stays valid whatever becomes of the model. */
struct snapshot *model_snapshot(const struct model *model, bool is_final);
