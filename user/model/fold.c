#include "user/model/fold.h"

#include "user/model/fold_workers.h"

#include <string.h>

/* Of what is left at each step, in this order. Workers and sites share the rest. */
static const double FINDINGS_SHARE = 0.3;
static const double EVENTS_SHARE = 0.15;
static const double ROLES_SHARE = 0.1;

static struct finding finding_copy(const struct finding *finding)
{
    struct finding copy = *finding;

    copy.pids = (finding_pid_list){0};
    vec_for_each (pid, &finding->pids)
        vec_push(&copy.pids, *pid);
    copy.evidence = (text_list){0};
    vec_for_each (line, &finding->evidence)
        vec_push(&copy.evidence, must_strdup(*line));
    copy.summary = must_strdup(finding->summary);
    copy.next_step = must_strdup(finding->next_step);
    copy.history = curve_copy(&finding->history);
    copy.stack = finding->stack ? stack_retain(finding->stack) : NULL;
    return copy;
}

static void count_left_out(struct snapshot *folded, size_t count, const char *what)
{
    blind_spots_add(&folded->blind_spots, BLIND_LEFT_OUT, count, what);
}

static void keep_findings(struct snapshot *folded, const struct snapshot *whole,
                          struct report_budget *budget)
{
    vec_for_each (finding, &whole->findings) {
        if (finding == whole->findings.items ||
            budget_spend(budget, finding_cost(finding), finding->stack))
            vec_push(&folded->findings, finding_copy(finding));
    }
    count_left_out(folded, whole->findings.count - folded->findings.count, "the least findings");
}

/* Kills first, then the newest. */
static void keep_events(struct snapshot *folded, const struct snapshot *whole,
                        struct report_budget *budget)
{
    const event_list *events = &whole->events;
    AUTO_FREE bool *is_kept = must_calloc(events->count + 1, sizeof(*is_kept));

    for (int round = 0; round < 2; round++) {
        for (size_t i = events->count; i-- > 0;) {
            if ((events->items[i].kind == EVENT_OOM_KILL) == (round == 0))
                is_kept[i] = budget_spend(budget, EVENT_COST, events->items[i].stack);
        }
    }
    for (size_t i = 0; i < events->count; i++) {
        if (is_kept[i])
            events_add_all(&folded->events, &(event_list){&events->items[i], .count = 1});
    }
    blind_spots_add(&folded->blind_spots, BLIND_EVENTS_FORGOTTEN,
                    events->count - folded->events.count, NULL);
}

static void keep_role(struct snapshot *folded, const struct role *role,
                      struct report_budget *budget)
{
    struct role copy = *role;

    if (!budget_spend(budget, role_cost(role), NULL))
        return;
    copy.name = must_strdup(role->name);
    copy.history = curve_copy(&role->history);
    vec_push(&folded->roles, copy);
}

static void keep_roles(struct snapshot *folded, const struct snapshot *whole,
                       struct report_budget *budget)
{
    for (int round = 0; round < 2; round++) {
        vec_for_each (role, &whole->roles) {
            if ((role->running > 0) == (round == 0))
                keep_role(folded, role, budget);
        }
    }
    count_left_out(folded, whole->roles.count - folded->roles.count, "roles");
}

typedef void folding_step(struct snapshot *folded, const struct snapshot *whole,
                          struct report_budget *budget);

static void run_within(double share, folding_step *step, struct snapshot *folded,
                       const struct snapshot *whole, struct report_budget *budget)
{
    int64_t reserved = (int64_t)((double)budget->left * (1 - share));

    budget->left -= reserved;
    step(folded, whole, budget);
    budget->left += reserved;
}

static struct snapshot *copy_header(const struct snapshot *whole)
{
    struct snapshot *copy = must_calloc(1, sizeof(*copy));

    *copy = (struct snapshot){
        .started_at = whole->started_at,
        .duration = whole->duration,
        .is_final = whole->is_final,
        .policy = whole->policy,
        .verdict = whole->verdict,
        .memory_bytes = whole->memory_bytes,
        .memory_bytes_per_second = whole->memory_bytes_per_second,
        .history = curve_copy(&whole->history),
        .limit = whole->limit,
        .seconds_to_limit = whole->seconds_to_limit,
    };
    hosts_add_all(&copy->hosts, &whole->hosts);
    blind_spots_add_all(&copy->blind_spots, &whole->blind_spots);
    return copy;
}

struct snapshot *snapshot_fold(const struct snapshot *snapshot, int64_t budget)
{
    if (snapshot_fits(snapshot, budget))
        return NULL;

    CLEANUP(budget_free) struct report_budget room = {.left = budget};
    struct snapshot *folded = copy_header(snapshot);
    run_within(FINDINGS_SHARE, keep_findings, folded, snapshot, &room);
    run_within(EVENTS_SHARE, keep_events, folded, snapshot, &room);
    run_within(ROLES_SHARE, keep_roles, folded, snapshot, &room);

    int64_t for_sites = sites_cost(snapshot, room.left / 2);
    room.left -= for_sites;
    fold_workers(folded, snapshot, &room);
    room.left += for_sites;
    fold_sites(folded, &room);
    return folded;
}
