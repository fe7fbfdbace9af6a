/* OOM kills as events. They are kept for as long as their victims are. */
#pragma once

#include "user/model/snapshot.h"

/* Appends one for each victim among the snapshot's workers. */
void add_oom_events(struct snapshot *snapshot);
