#include "user/trace/gating.h"

#include "user/base/clock.h"
#include "user/inject/errand.h"
#include "user/inject/gate_memory.h"
#include "user/trace/routes.h"

#include <unistd.h>

/* Both must be used up before memwatch settles for uprobes. */
static const double PATIENCE_SECONDS = 2;
enum { FEWEST_TRIES = 10, TRIES_AT_EXIT = 20, PAUSE_AT_EXIT_MICROSECONDS = 5000 };

void gating_restart(struct worker *worker)
{
    free(worker->gating.refusal);
    worker->gating = (struct gating){.open_until = clock_now() + STARTING_SECONDS};
    worker->pacing = (struct pacing){0};
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->route != ROUTE_PROBES)
            attachment->route = ROUTE_UNKNOWN;
        attachment->obstacle = NULL;
    }
}

void gating_inherit(struct worker *child, const struct worker *parent)
{
    child->gating.open_until = parent->gating.open_until;
    child->pacing.displaced = parent->pacing.displaced;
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
