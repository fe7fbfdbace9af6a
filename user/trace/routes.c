#include "user/trace/routes.h"

#include "user/base/clock.h"
#include "user/inject/errand.h"

#include <fnmatch.h>

/* These run a translation of the code, which a change to the code would not reach. */
static const char *const EMULATORS[] = {"vgpreload*", "*-amd64-linux", "qemu-x86_64*",
                                        "libdynamorio*", "pinbin"};

bool routes_include(const struct worker *worker, enum route route)
{
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->route == route)
            return true;
    }
    return false;
}

void routes_bar_gate(struct worker *worker, const char *reason)
{
    free(worker->gating.refusal);
    worker->gating.refusal = must_strdup(reason);
}

struct graft routes_graft_for(const struct worker *worker, const struct placement *placement)
{
    return (struct graft){.pid = worker->pid,
                          .thread = worker->anchor,
                          .is_held = worker->is_held,
                          .hooks = &module_hooks(placement->module)->hooks,
                          .bias = placement->bias,
                          .gate = worker->layout->gate};
}

bool routes_check_file(const struct module *module, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(EMULATORS); i++) {
        if (fnmatch(EMULATORS[i], module->name, 0) == 0)
            return error_set(error, "it runs under an emulator (%s)", module->name);
    }
    return !module->is_go || error_set(error, "it has Go code, whose runtime knows every address");
}

bool routes_check_process(pid_t thread, struct error *error)
{
    return errand_check(thread, error) != OUTCOME_REFUSED &&
           freeze_check(thread, error) != OUTCOME_REFUSED;
}

static bool is_gate_wanted(const struct worker_context *context, const struct worker *worker)
{
    return context->policy.mode == MODE_AUTO && context->policy.gate_scope != GATE_NOWHERE &&
           worker->heap_phase == HEAP_RECORDING && !worker->governor.is_pinned &&
           !worker->has_parents_breakpoints && !worker->gating.refusal;
}

/* What shows without touching the process is checked before any uprobe is given up. */
static bool may_have_gate(const struct worker_context *context, struct worker *worker)
{
    struct error error;

    if (!is_gate_wanted(context, worker))
        return false;
    bool is_fit = routes_check_process(worker->anchor, &error);
    vec_for_each (module, &worker->layout->modules)
        is_fit = is_fit && routes_check_file(*module, &error);
    if (!is_fit)
        routes_bar_gate(worker, error.message);
    return !worker->gating.refusal;
}

/* Why this file can't be led through the gate, or NULL. */
static const char *find_obstacle(const struct worker_context *context, const struct worker *worker,
                                 struct module *module)
{
    if (context->policy.gate_scope == GATE_AT_START && clock_now() > worker->gating.open_until)
        return "it came after the start, and only --inject changes a running process";
    return module_hooks(module)->problem;
}

/* A file that is mapped twice is whole only if both copies are. */
static enum graft_state inspect(const struct worker *worker, struct module *module)
{
    unsigned states = 0;

    if (!worker->layout->may_be_hooked || module_hooks(module)->problem)
        return GRAFT_ABSENT;
    vec_for_each (placement, &worker->layout->placements) {
        if (placement->module != module)
            continue;
        struct graft graft = routes_graft_for(worker, placement);
        states |= 1U << graft_inspect(&graft);
    }
    if (states & 1U << GRAFT_UNREADABLE)
        return GRAFT_UNREADABLE;
    if (states == 1U << GRAFT_WHOLE)
        return GRAFT_WHOLE;
    return states & ~(1U << GRAFT_ABSENT) ? GRAFT_PARTIAL : GRAFT_ABSENT;
}

static enum route choose(const struct worker_context *context, struct worker *worker,
                         struct attachment *attachment)
{
    enum graft_state state = inspect(worker, attachment->module);

    if (state == GRAFT_UNREADABLE)
        return attachment->route;
    attachment->obstacle = NULL;
    if (state == GRAFT_WHOLE)
        return ROUTE_GATE;
    if (may_have_gate(context, worker)) {
        attachment->obstacle = find_obstacle(context, worker, attachment->module);
        if (!attachment->obstacle)
            return ROUTE_PENDING;
    }
    return state == GRAFT_ABSENT ? ROUTE_PROBES : ROUTE_BLOCKED;
}

bool routes_choose(const struct worker_context *context, struct worker *worker)
{
    bool breaks_ledger = false;

    /* An old layout may lack the gate, and so make a hooked allocator seem untouched. */
    if (!worker->layout || worker->layout->ref.code_epoch != worker->state.code_epoch)
        return false;
    vec_for_each (attachment, &worker->attachments) {
        enum route old = attachment->route;

        if (attachment->module->plan.heap.functions.count == 0 ||
            !layout_has(worker->layout, attachment->module))
            continue;
        attachment->route = choose(context, worker, attachment);
        breaks_ledger |=
            attachment->route != old && (old == ROUTE_GATE || attachment->is_on[LINKS_FREES]);
    }
    return breaks_ledger;
}
