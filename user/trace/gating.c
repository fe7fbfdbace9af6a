#include "user/trace/gating.h"

#include "gate/sampler.h"
#include "user/base/clock.h"
#include "user/inject/errand.h"
#include "user/inject/gate_memory.h"
#include "user/proc/process.h"
#include "user/trace/routes.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

/* How long after its exec a program of `run` counts as starting. */
static const double START_SECONDS = 5;

/* Both must be used up before memwatch settles for uprobes. */
static const double PATIENCE_SECONDS = 2;
enum { FEWEST_TRIES = 10, TRIES_AT_EXIT = 20, PAUSE_AT_EXIT_MICROSECONDS = 5000 };

/* Of a worker's time, for samples. The rest of the cost is the gate's own instructions. */
static const double SAMPLING_SHARE = 0.003;

/* Growth that has no name yet gets up to half the budget, for this long in every such period. */
static const double FOCUS_SECONDS = 20;
static const double FOCUS_PERIOD = 120;

/* The gate starts by taking every block, unless short-lived workers have paid too much for that. */
static const double MOST_START_UP_DEBT = 0.3;
enum { LEVELS_OF_CREDIT = 200, LEVELS_OF_LATE_CREDIT = 10, LEVELS_OF_THRIFT = 12 };

void gating_restart(struct worker *worker)
{
    free(worker->gating.refusal);
    worker->gating = (struct gating){.open_until = clock_now() + START_SECONDS};
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->route != ROUTE_PROBES)
            attachment->route = ROUTE_UNKNOWN;
        attachment->obstacle = NULL;
    }
}

void gating_inherit(struct worker *child, const struct worker *parent)
{
    child->gating.open_until = parent->gating.open_until;
    child->gating.displaced = parent->gating.displaced;
    if (parent->gating.refusal)
        routes_bar_gate(child, parent->gating.refusal);
}

static bool is_pending(const struct worker *worker, const struct module *module)
{
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->module == module)
            return attachment->route == ROUTE_PENDING;
    }
    return false;
}

static uint64_t room_in(const struct placement *placement)
{
    const elf_segment_list *segments = &placement->module->segments;

    return errand_room(placement->bias + vec_last(segments)->address +
                       vec_last(segments)->file_size);
}

/* The allocator's own page comes first, since that file is not about to be unloaded. */
static uint64_t find_room(const struct layout *layout, const struct placement *allocator)
{
    uint64_t room = room_in(allocator);

    vec_for_each (placement, &layout->placements) {
        if (room == 0 && !placement->module->plan.is_gate)
            room = room_in(placement);
    }
    return room;
}

/* The gate tells threads apart by a pointer that only a C library is sure to set up. */
static bool has_c_library(const struct layout *layout)
{
    vec_for_each (module, &layout->modules) {
        vec_for_each (allocator, &(*module)->plan.heap.allocators) {
            if ((*allocator)->is_c_library)
                return true;
        }
    }
    return false;
}

static enum outcome graft_pending(const struct worker *worker, struct error *error)
{
    const struct layout *layout = worker->layout;
    enum outcome outcome = has_c_library(layout) ? freeze_check(worker->anchor, error)
                                                 : NOT_NOW(error, "it has no known C library");
    uint64_t gate = layout->gate;

    vec_for_each (placement, &layout->placements) {
        if (outcome != OUTCOME_DONE || !is_pending(worker, placement->module))
            continue;
        struct graft graft = routes_graft_for(worker, placement);

        graft.gate = gate;
        graft.room = find_room(layout, placement);
        outcome = graft.room ? graft_install(&graft, error)
                             : REFUSED(error, "its code leaves no room for a system call");
        gate = graft.gate;
    }
    return outcome;
}

static bool is_out_of_patience(struct gating *gating)
{
    if (gating->tries++ == 0)
        gating->first_try = clock_now();
    return gating->tries >= FEWEST_TRIES && clock_now() - gating->first_try >= PATIENCE_SECONDS;
}

bool gating_graft(struct worker *worker)
{
    struct error error;

    if (!worker->layout || !routes_include(worker, ROUTE_PENDING))
        return false;
    enum outcome outcome = graft_pending(worker, &error);
    if (outcome == OUTCOME_DONE)
        worker->gating.tries = 0;
    else if (outcome == OUTCOME_REFUSED ||
             (!worker->is_held && is_out_of_patience(&worker->gating)))
        routes_bar_gate(worker, error.message);
    return true;
}

static struct gate_settings settings_for(const struct worker *worker)
{
    const struct governor *governor = &worker->governor;
    uint64_t wanted = governor->policy.sample_bytes;
    double share = governor->policy.budget / 2;

    if (governor->policy.mode == MODE_EXACT || governor->is_pinned)
        return (struct gate_settings){GATE_FINEST_BYTES, 0};
    if (wanted == 0 && !worker->gating.is_focused)
        share = fmin(share, SAMPLING_SHARE);
    return (struct gate_settings){wanted ? wanted : GATE_FINEST_BYTES, (uint64_t)ceil(1 / share)};
}

static int levels_of_debt(struct worker_context *context, const struct worker *worker)
{
    if (!worker->facts.seen_from_start || worker->gating.was_tuned)
        return -LEVELS_OF_LATE_CREDIT;
    return newcomers_owe(&context->gate_starts, clock_now(), 0) < MOST_START_UP_DEBT
               ? -LEVELS_OF_CREDIT
               : LEVELS_OF_THRIFT;
}

void gating_tune(struct worker_context *context, struct worker *worker)
{
    struct gating *gating = &worker->gating;

    /* After vfork(), the gate's memory is the parent's. */
    if (gating->is_tuned || !worker->layout || process_shares_parents_memory(worker->anchor))
        return;
    struct gate_settings settings = settings_for(worker);
    int debt = levels_of_debt(context, worker);

    if (settings.pace != 0)
        gating->displaced = (struct gate_settings){0};
    else if (gating->displaced.pace == 0)
        gating->displaced = gate_read_settings(worker->anchor, worker->layout->gate);
    gate_forget(worker->anchor, worker->layout->gate);
    gate_tune(worker->anchor, worker->layout->gate, settings,
              (int64_t)debt * GATE_CYCLES_PER_LEVEL);
    gating->first_sample_bytes = sampler_interval(
        settings, debt > 0 ? (uint64_t)debt * GATE_CYCLES_PER_LEVEL * settings.pace : 0, 0);
    gating->is_tuned = gating->was_tuned = true;
}

void gating_focus(struct worker *worker)
{
    struct gating *gating = &worker->gating;
    struct tracing tracing = worker->facts.tracing;
    double now = clock_now();

    gating_describe(worker, &tracing);
    bool is_wanted = tracing.state == TRACING_SAMPLED && now < worker->governor.wanted_until;
    if (is_wanted && (gating->focus_start == 0 || now - gating->focus_start > FOCUS_PERIOD))
        gating->focus_start = now;
    bool is_focused = is_wanted && now - gating->focus_start < FOCUS_SECONDS;
    if (is_focused == gating->is_focused)
        return;
    gating->is_focused = is_focused;
    if (tracing.state == TRACING_SAMPLED && worker->layout)
        gate_tune(worker->anchor, worker->layout->gate, settings_for(worker),
                  (int64_t)LEVELS_OF_THRIFT * GATE_CYCLES_PER_LEVEL);
}

void gating_describe(const struct worker *worker, struct tracing *tracing)
{
    uint64_t first = worker->gating.first_sample_bytes;

    tracing->is_gated = routes_include(worker, ROUTE_GATE);
    if (!tracing->is_gated || tracing->state != TRACING_EXACT ||
        MAX(worker->state.coarsest_sample_bytes, first) <= GATE_FINEST_BYTES)
        return;
    tracing->state = TRACING_SAMPLED;
    tracing->sample_bytes = worker->state.sample_bytes ? worker->state.sample_bytes : first;
}

void gating_retire(struct worker_context *context, const struct worker *worker)
{
    double age = clock_now() - worker->facts.since;

    if (worker->gating.was_tuned && age < START_SECONDS)
        newcomers_owe(&context->gate_starts, clock_now(),
                      (double)worker->state.cost_ns[COST_SAMPLES] / 1e9 - age * SAMPLING_SHARE);
}

void gating_restore_pace(const struct worker *worker)
{
    if (worker->gating.displaced.pace != 0 && worker->layout)
        gate_tune(worker->anchor, worker->layout->gate, worker->gating.displaced, 0);
}

static bool remove_graft(const struct graft *graft, struct error *error)
{
    enum outcome outcome = graft_remove(graft, error);

    for (int tries = 1; outcome == OUTCOME_NOT_NOW && tries < TRIES_AT_EXIT; tries++) {
        usleep(PAUSE_AT_EXIT_MICROSECONDS);
        outcome = graft_remove(graft, error);
    }
    return outcome == OUTCOME_DONE;
}

bool gating_remove(const struct worker *worker, struct error *error)
{
    const struct layout *layout = worker->layout;

    if (!layout || layout->gate == 0 || gate_is_watched(worker->anchor, layout->gate))
        return true;
    vec_for_each (placement, &layout->placements) {
        if (placement->module->plan.heap.functions.count == 0)
            continue;
        struct graft graft = routes_graft_for(worker, placement);
        if (graft.hooks->count > 0 && !remove_graft(&graft, error))
            return false;
    }
    return true;
}
