/* The story of a worker that the OOM killer ended. */
#pragma once

#include "user/model/describe_pools.h"

/* The kill in one sentence, then its limit, curve and siblings. Each line is printable. */
line_list describe_oom_kill(const struct snapshot *snapshot, const struct worker_picture *victim);
