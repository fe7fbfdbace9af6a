#include "user/model/report_budget.h"

#include "user/base/hash.h"

#include <string.h>

enum {
    STACK_COST = 60,
    FRAME_COST = 145,
    POINT_COST = 26,
    PID_COST = 9,
    FINDING_COST = 500,
    ROLE_COST = 220,
    WORKER_COST = 1300,
    POOL_COST = 1200,
    SPOT_COST = 300,
};

struct paid_stack {
    uint64_t key;
    UT_hash_handle hh;
};

static int64_t text_cost(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

static int64_t curve_cost(const curve *points)
{
    return (int64_t)points->count * POINT_COST;
}

static int64_t stack_cost(const struct stack *stack)
{
    int64_t cost = STACK_COST;

    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];

        cost += FRAME_COST + text_cost(frame->function) + text_cost(frame->file) +
                text_cost(frame->module);
    }
    return cost;
}

bool budget_spend(struct report_budget *budget, int64_t cost, const struct stack *stack)
{
    bool is_new = stack && !hash_find(budget->stacks, stack->key);

    /* The first test spares reading the names of the many stacks that can't fit. */
    if (is_new && cost + (int64_t)stack->depth * FRAME_COST > budget->left)
        return false;
    cost += is_new ? stack_cost(stack) : 0;
    if (cost > budget->left)
        return false;
    budget->left -= cost;
    if (is_new) {
        struct paid_stack *paid = must_calloc(1, sizeof(*paid));

        paid->key = stack->key;
        hash_add(budget->stacks, key, paid);
    }
    return true;
}

void budget_free(struct report_budget *budget)
{
    hash_destroy(budget->stacks, free);
}

int64_t finding_cost(const struct finding *finding)
{
    int64_t cost = FINDING_COST + text_cost(finding->summary) + text_cost(finding->next_step) +
                   curve_cost(&finding->history) + (int64_t)finding->pids.count * PID_COST;

    vec_for_each (line, &finding->evidence)
        cost += text_cost(*line);
    return cost;
}

int64_t role_cost(const struct role *role)
{
    return ROLE_COST + text_cost(role->name) + curve_cost(&role->history);
}

int64_t worker_cost(const struct worker_picture *worker)
{
    int64_t cost = WORKER_COST + text_cost(worker->facts.command) + curve_cost(&worker->history) +
                   (int64_t)worker->pools.count * POOL_COST;

    vec_for_each (trend, &worker->pool_trends)
        cost += curve_cost(&trend->held) + curve_cost(&trend->in_use);
    vec_for_each (spot, &worker->facts.blind_spots)
        cost += SPOT_COST + 2 * text_cost(spot->detail);
    return cost;
}

static bool sites_fit(struct report_budget *budget, const struct snapshot *snapshot)
{
    vec_for_each (worker, &snapshot->workers) {
        vec_for_each (site, &(*worker)->sites) {
            if (!budget_spend(budget, SITE_COST, site->stack))
                return false;
        }
    }
    return true;
}

int64_t sites_cost(const struct snapshot *snapshot, int64_t most)
{
    CLEANUP(budget_free) struct report_budget budget = {.left = most};

    return sites_fit(&budget, snapshot) ? most - budget.left : most;
}

bool snapshot_fits(const struct snapshot *snapshot, int64_t bytes)
{
    CLEANUP(budget_free) struct report_budget budget = {.left = bytes};
    bool fits = true;

    vec_for_each (finding, &snapshot->findings)
        fits = fits && budget_spend(&budget, finding_cost(finding), finding->stack);
    vec_for_each (role, &snapshot->roles)
        fits = fits && budget_spend(&budget, role_cost(role), NULL);
    vec_for_each (event, &snapshot->events)
        fits = fits && budget_spend(&budget, EVENT_COST, event->stack);
    vec_for_each (worker, &snapshot->workers)
        fits = fits && budget_spend(&budget, worker_cost(*worker), NULL);
    return fits && sites_fit(&budget, snapshot);
}
