/*
 * Says why one worker grows, by the shapes of its tracks. The kernel's rate is
 * shared out among the causes that ledgers show; what none claims is unexplained.
 */
#pragma once

#include "user/model/history.h"
#include "user/model/suspicion.h"

struct diagnosis {
    suspicion_list suspicions;
    bool knows_heap;
    bool wants_heap; /* it grows in a way that only tracing its heap can name, or goes on naming */
};

/* The history must have been judged; `is_of_life` if by history_judge_life(). */
struct diagnosis diagnose(const struct history *history, const struct worker_picture *picture,
                          bool is_of_life);
