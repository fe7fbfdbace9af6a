/* What the parts of a snapshot take in a JSON report, roughly, and how much room is left. */
#pragma once

#include "user/model/snapshot.h"

enum { SITE_COST = 190, EVENT_COST = 300 };

struct report_budget {
    int64_t left;
    struct paid_stack *stacks;
};

/* Pays `cost`, and for `stack` unless that is NULL or paid for. False, and free, if it can't. */
bool budget_spend(struct report_budget *budget, int64_t cost, const struct stack *stack);
void budget_free(struct report_budget *budget);

/* Without their stacks, and a worker without its sites. */
int64_t finding_cost(const struct finding *finding);
int64_t role_cost(const struct role *role);
int64_t worker_cost(const struct worker_picture *worker);

/* Of all sites with their stacks; `most` if they take more. */
int64_t sites_cost(const struct snapshot *snapshot, int64_t most);

bool snapshot_fits(const struct snapshot *snapshot, int64_t bytes);
