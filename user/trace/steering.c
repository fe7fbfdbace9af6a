#include "user/trace/steering.h"

#include "user/base/clock.h"
#include "user/proc/footprint.h"
#include "user/proc/process.h"
#include "user/trace/pacing.h"
#include "user/trace/routes.h"

/* Most children exec within this time, which rids them of all breakpoints for nothing. */
static const double TIME_TO_EXEC = 0.05;

/* Seconds of cost in one tick. */
static const double WORTH_A_CLOSER_LOOK = 0.001;

static int64_t anonymous_bytes(const struct worker *worker)
{
    struct footprint footprint = {0};
    uint64_t rss;

    footprint_read_counters(worker->anchor, &rss, &footprint);
    return footprint.anonymous + footprint.swap;
}

/* BPF ignores the probes while they come and go, so that it never sees half of them. */
static void change_phase(struct worker_context *context, struct worker *worker)
{
    enum heap_phase phase = worker->governor.heap;

    worker->heap_phase = phase;
    if (phase == HEAP_RECORDING) {
        worker_steer(context, worker, HEAP_IGNORED, true);
        worker->pacing.is_tuned = false;
        worker_match_links(context, worker);
        worker_steer(context, worker, HEAP_RECORDING, false);
        worker->anonymous_at_recording = anonymous_bytes(worker);
        return;
    }
    worker_steer(context, worker, phase,
                 phase == HEAP_IGNORED && worker->governor.window_time == 0);
    if (phase == HEAP_FREES_ONLY)
        worker->facts.tracing.window_growth =
            anonymous_bytes(worker) - worker->anonymous_at_recording;
    worker_match_links(context, worker);
}

static bool has_pausable_pools(const struct worker *worker)
{
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->module->plan.pools.count > 0 && !attachment->module->plan.has_cuda)
            return true;
    }
    return false;
}

static void carry_out(struct worker_context *context, struct worker *worker)
{
    bool pauses_pools = worker->governor.pools_are_paused && has_pausable_pools(worker);

    if (worker->heap_phase != worker->governor.heap)
        change_phase(context, worker);
    if (worker->pools_are_paused != pauses_pools) {
        worker->pools_are_paused = pauses_pools;
        worker_steer(context, worker, worker->heap_phase, false);
        worker_match_links(context, worker);
    }
    governor_describe(&worker->governor, &worker->facts.tracing);
    worker->facts.tracing.pools_are_paused = pauses_pools;
}

void steering_begin(struct worker_context *context, struct worker *worker, bool is_newcomer)
{
    governor_init(&worker->governor, context->policy, is_newcomer ? &context->newcomers : NULL,
                  clock_now());
    if (!is_newcomer)
        worker->anonymous_at_recording = anonymous_bytes(worker);
    carry_out(context, worker);
}

/*
 * A child inherits its parent's breakpoints, and traps on them though no program
 * runs. The kernel removes them only when a link on them is closed.
 */
static void shed_breakpoints(struct worker_context *context, struct worker *worker)
{
    if (worker->heap_phase == HEAP_IGNORED) {
        worker->heap_phase = HEAP_RECORDING;
        worker_match_links(context, worker);
        worker->heap_phase = HEAP_IGNORED;
    }
    worker->has_parents_breakpoints = false;
    worker_match_links(context, worker);
}

/* A worker that gets a fifth of a processor feels each probe five times as much. */
static struct spending spending_of(const struct worker *worker)
{
    struct spending spending = worker->governor.spending;
    bool has_spent = false;

    for (int family = 0; family < COST_FAMILIES; family++) {
        double cost = (double)worker->state.cost_ns[family] / 1e9;

        has_spent |= cost - spending.costs[family] > WORTH_A_CLOSER_LOOK;
        spending.costs[family] = cost;
    }
    spending.waited = has_spent ? process_read_waiting_time(worker->anchor) : 0;
    return spending;
}

void steering_tick(struct worker_context *context, struct worker *worker)
{
    if (!worker_refresh_state(context, worker))
        return;
    if (worker->has_parents_breakpoints && worker->layout &&
        clock_now() - worker->facts.since >= TIME_TO_EXEC)
        shed_breakpoints(context, worker);
    struct spending spending = spending_of(worker);
    governor_tick(&worker->governor, &context->newcomers, clock_now(), &spending);
    carry_out(context, worker);
    pacing_focus(worker);
    if (!worker->is_held && routes_include(worker, ROUTE_PENDING))
        worker_update(context, worker);
}

/* Samples and exact counts can't share a ledger, and the gate forgets only without its probes. */
static void stop_sampling(struct worker_context *context, struct worker *worker)
{
    worker->heap_phase = HEAP_IGNORED;
    worker_steer(context, worker, HEAP_IGNORED, true);
    worker_match_links(context, worker);
    job_pool_wait(context->closer);
}

void steering_wish(struct worker_context *context, struct worker *worker, enum tracing_wish wish)
{
    bool was_pinned = worker->governor.is_pinned;

    governor_wish(&worker->governor, wish);
    if (!worker_refresh_state(context, worker))
        return;
    if (was_pinned != worker->governor.is_pinned && routes_include(worker, ROUTE_GATE))
        stop_sampling(context, worker);
    if (wish == WISH_GATE) {
        free(worker->gating.refusal);
        worker->gating.refusal = NULL;
        worker->gating.tries = 0;
    }
    carry_out(context, worker);
    if (wish != WISH_WINDOW)
        worker_match_links(context, worker);
}

void steering_end(struct worker_context *context, struct worker *worker)
{
    bool was_draining = worker->heap_phase == HEAP_FREES_ONLY;

    struct spending spending = spending_of(worker);
    pacing_retire(context, worker);
    governor_retire(&worker->governor, &context->newcomers, clock_now(), &spending);
    governor_describe(&worker->governor, &worker->facts.tracing);
    worker->facts.tracing.pools_are_paused = worker->pools_are_paused;
    /* Its frees were seen to the very end, however short the drain. */
    if (was_draining)
        worker->facts.tracing.window_time = clock_now();
}
