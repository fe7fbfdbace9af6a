#include "user/trace/pacing.h"

#include "gate/sampler.h"
#include "user/base/clock.h"
#include "user/inject/gate_memory.h"
#include "user/proc/process.h"
#include "user/trace/routes.h"

#include <math.h>
#include <sys/param.h>

/* Of a worker's time, for samples. The rest of the cost is the gate's own instructions. */
static const double SAMPLING_SHARE = 0.003;

/* Growth that has no name yet gets up to half the budget, for this long in every such period. */
static const double FOCUS_SECONDS = 20;
static const double FOCUS_PERIOD = 120;

/* The gate starts by taking every block, unless short-lived workers have paid too much for that. */
static const double MOST_START_UP_DEBT = 0.3;
enum { LEVELS_OF_CREDIT = 200, LEVELS_OF_LATE_CREDIT = 10, LEVELS_OF_THRIFT = 12 };

static struct gate_settings settings_for(const struct worker *worker)
{
    const struct governor *governor = &worker->governor;
    uint64_t wanted = governor->policy.sample_bytes;
    double share = governor->policy.budget / 2;

    if (governor->policy.mode == MODE_EXACT || governor->is_pinned)
        return (struct gate_settings){GATE_FINEST_BYTES, 0};
    if (wanted == 0 && !worker->pacing.is_focused)
        share = fmin(share, SAMPLING_SHARE);
    return (struct gate_settings){wanted ? wanted : GATE_FINEST_BYTES, (uint64_t)ceil(1 / share)};
}

static int levels_of_debt(struct worker_context *context, const struct worker *worker)
{
    if (!worker->facts.seen_from_start || worker->pacing.was_tuned)
        return -LEVELS_OF_LATE_CREDIT;
    return newcomers_owe(&context->gate_starts, clock_now(), 0) < MOST_START_UP_DEBT
               ? -LEVELS_OF_CREDIT
               : LEVELS_OF_THRIFT;
}

void pacing_tune(struct worker_context *context, struct worker *worker)
{
    struct pacing *pacing = &worker->pacing;

    /* After vfork(), the gate's memory is the parent's. */
    if (pacing->is_tuned || !worker->layout || process_shares_parents_memory(worker->anchor))
        return;
    struct gate_settings settings = settings_for(worker);
    int debt = levels_of_debt(context, worker);

    if (settings.pace != 0)
        pacing->displaced = (struct gate_settings){0};
    else if (pacing->displaced.pace == 0)
        pacing->displaced = gate_read_settings(worker->anchor, worker->layout->gate);
    gate_forget(worker->anchor, worker->layout->gate);
    gate_tune(worker->anchor, worker->layout->gate, settings,
              (int64_t)debt * GATE_CYCLES_PER_LEVEL);
    pacing->first_sample_bytes = sampler_interval(
        settings, debt > 0 ? (uint64_t)debt * GATE_CYCLES_PER_LEVEL * settings.pace : 0, 0);
    pacing->is_tuned = pacing->was_tuned = true;
}

void pacing_focus(struct worker *worker)
{
    struct pacing *pacing = &worker->pacing;
    struct tracing tracing = worker->facts.tracing;
    double now = clock_now();

    pacing_describe(worker, &tracing);
    bool is_wanted = tracing.state == TRACING_SAMPLED && now < worker->governor.wanted_until;
    if (is_wanted && (pacing->focus_start == 0 || now - pacing->focus_start > FOCUS_PERIOD))
        pacing->focus_start = now;
    bool is_focused = is_wanted && now - pacing->focus_start < FOCUS_SECONDS;
    if (is_focused == pacing->is_focused)
        return;
    pacing->is_focused = is_focused;
    if (tracing.state == TRACING_SAMPLED && worker->layout)
        gate_tune(worker->anchor, worker->layout->gate, settings_for(worker),
                  (int64_t)LEVELS_OF_THRIFT * GATE_CYCLES_PER_LEVEL);
}

void pacing_describe(const struct worker *worker, struct tracing *tracing)
{
    uint64_t first = worker->pacing.first_sample_bytes;

    tracing->is_gated = routes_include(worker, ROUTE_GATE);
    if (!tracing->is_gated || tracing->state != TRACING_EXACT ||
        MAX(worker->state.coarsest_sample_bytes, first) <= GATE_FINEST_BYTES)
        return;
    tracing->state = TRACING_SAMPLED;
    tracing->sample_bytes = worker->state.sample_bytes ? worker->state.sample_bytes : first;
}

void pacing_retire(struct worker_context *context, const struct worker *worker)
{
    double age = clock_now() - worker->facts.since;

    if (worker->pacing.was_tuned && age < STARTING_SECONDS)
        newcomers_owe(&context->gate_starts, clock_now(),
                      (double)worker->state.cost_ns[COST_SAMPLES] / 1e9 - age * SAMPLING_SHARE);
}

void pacing_restore(const struct worker *worker)
{
    if (worker->pacing.displaced.pace != 0 && worker->layout)
        gate_tune(worker->anchor, worker->layout->gate, worker->pacing.displaced, 0);
}
