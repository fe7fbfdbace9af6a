#include "user/trace/worker.h"

#include "user/base/clock.h"
#include "user/proc/process.h"
#include "user/trace/gating.h"
#include "user/trace/pacing.h"
#include "user/trace/routes.h"

#include <bpf/bpf.h>
#include <errno.h>

struct worker *worker_create(uint64_t id, pid_t pid, const struct worker_state *state)
{
    struct worker *worker = must_calloc(1, sizeof(*worker));

    *worker = (struct worker){
        .pid = pid,
        .facts = {.id = id, .pid = pid, .space = state->space, .since = clock_now()},
        .state = *state,
        .anchor = pid,
        .anchor_is_lost = state->leader_exited,
        .needs_update = true,
    };
    return worker;
}

/* Takes over the caller's reference. */
static void set_layout(struct worker_context *context, struct worker *worker, struct layout *layout)
{
    layouts_publish(&context->layouts, worker->state.space, layout);
    layout_release(worker->layout);
    worker->layout = layout;
}

void worker_inherit(struct worker_context *context, struct worker *child,
                    const struct worker *parent)
{
    free(child->facts.command);
    child->facts.command = must_strdup(parent->facts.command);
    child->has_parents_breakpoints =
        parent->heap_phase != HEAP_IGNORED || parent->has_parents_breakpoints;
    gating_inherit(child, parent);
    if (parent->layout && parent->layout->ref.code_epoch == child->state.code_epoch)
        set_layout(context, child, layout_retain(parent->layout));
}

void worker_set_state(struct worker_context *context, struct worker *worker,
                      const struct worker_state *state)
{
    if (state->space < worker->state.space)
        return;
    if (state->space > worker->state.space) {
        set_layout(context, worker, NULL);
        worker->facts.space = state->space;
        worker->facts.since = clock_now();
        worker->facts.seen_from_start = true;
        worker->facts.is_fork = false;
        worker->has_parents_breakpoints = false;
        worker->governor.window_time = 0;
        gating_restart(worker);
        worker->needs_update = true;
    }
    worker->state = *state;
}

bool worker_refresh_state(struct worker_context *context, struct worker *worker)
{
    struct worker_state state;

    if (bpf_map_lookup_elem(context->kernel->maps.workers, &worker->pid, &state) != 0)
        return false;
    worker_set_state(context, worker, &state);
    return true;
}

void worker_steer(const struct worker_context *context, const struct worker *worker,
                  enum heap_phase phase, bool renews_heap)
{
    struct steering steering = {(uint64_t)worker->pid, phase, renews_heap, worker->pools_are_paused,
                                worker->layout ? worker->layout->gate : 0};

    kernel_steer(context->kernel, &steering);
}

static void note_failure(struct worker *worker, const struct module *module, const char *cause)
{
    AUTO_FREE char *detail = must_format("%s: %s", module->name, cause);

    blind_spots_add(&worker->facts.blind_spots, BLIND_PROBE_FAILED, 1, detail);
}

static bool is_safe_to_probe(const struct worker_context *context, const struct worker *worker)
{
    struct process_status status;

    return !context->kernel->return_probes_break_seccomp ||
           (process_read_status(worker->anchor, &status) && !status.has_seccomp);
}

static void close_links(struct worker_context *context, struct attachment *attachment)
{
    for (enum link_set set = 0; set < LINK_SETS; set++) {
        links_close(&attachment->links[set], context->closer);
        attachment->is_on[set] = false;
    }
}

static bool attach(struct worker_context *context, struct worker *worker,
                   struct attachment *attachment, enum link_set set)
{
    const struct module *module = attachment->module;
    struct link_target target = {worker->pid, worker->anchor, module->fd};

    if (module->plan.is_gate)
        pacing_tune(context, worker);
    if (!is_safe_to_probe(context, worker)) {
        note_failure(worker, module,
                     "this kernel's return probes would crash a process that is under seccomp; "
                     "upgrade to Linux 6.12.14, 6.13.3 or later");
        return false;
    }
    if (links_attach(context->kernel, &module->plan, set, target, &attachment->links[set]))
        return true;
    /* If the thread has gone, its exit event either ends the worker or brings a new anchor. */
    if (errno != ESRCH)
        note_failure(worker, module, strerror(errno));
    return false;
}

static bool is_in_use(const struct worker *worker, const struct attachment *attachment)
{
    return attachment->module->plan.is_gate ? routes_include(worker, ROUTE_GATE)
                                            : attachment->route == ROUTE_PROBES;
}

/* CUDA's calls are so slow that a probe hardly shows, and its books can't be made up again. */
static bool is_needed(const struct worker *worker, const struct attachment *attachment,
                      enum link_set set)
{
    if (set == LINKS_CALLS)
        return !worker->pools_are_paused || attachment->module->plan.has_cuda;
    if (!is_in_use(worker, attachment))
        return false;
    return worker->heap_phase == HEAP_RECORDING ||
           (worker->heap_phase == HEAP_FREES_ONLY && set == LINKS_FREES);
}

/* True if it has attached anything. */
static bool match_links(struct worker_context *context, struct worker *worker,
                        struct attachment *attachment)
{
    bool has_attached = false;

    for (enum link_set set = 0; set < LINK_SETS && !attachment->has_failed; set++) {
        bool was_on = attachment->is_on[set];

        attachment->is_on[set] = is_needed(worker, attachment, set);
        if (!attachment->is_on[set]) {
            links_close(&attachment->links[set], context->closer);
        } else if (!was_on) {
            attachment->has_failed = !attach(context, worker, attachment, set);
            has_attached |= attachment->links[set].count > 0;
        }
    }
    if (attachment->has_failed)
        close_links(context, attachment);
    worker->was_probed |= has_attached && !attachment->has_failed;
    return has_attached && !attachment->has_failed;
}

/* True if it has attached anything. */
static bool match_all_links(struct worker_context *context, struct worker *worker)
{
    bool renews_heap = routes_choose(context, worker) && worker->heap_phase == HEAP_RECORDING;
    bool has_attached = false;

    vec_for_each (attachment, &worker->attachments)
        has_attached |= match_links(context, worker, attachment);
    if (renews_heap)
        worker_steer(context, worker, HEAP_RECORDING, true);
    return has_attached;
}

void worker_match_links(struct worker_context *context, struct worker *worker)
{
    match_all_links(context, worker);
}

void worker_close_links(struct worker_context *context, struct worker *worker)
{
    vec_for_each (attachment, &worker->attachments)
        close_links(context, attachment);
}

static bool is_attached(const struct worker *worker, const struct module *module)
{
    vec_for_each (attachment, &worker->attachments) {
        if (attachment->module == module)
            return true;
    }
    return false;
}

static void note_gap(struct worker *worker)
{
    if (worker->is_held || worker->changed_at == 0)
        return;
    AUTO_FREE char *length = must_format("%.1f ms", (clock_now() - worker->changed_at) * 1000);
    blind_spots_add(&worker->facts.blind_spots, BLIND_ATTACH_GAP, 1, length);
}

/* Each gate is a file of its own, which no later program maps. */
static void drop_old_gates(struct worker_context *context, struct worker *worker)
{
    for (size_t i = worker->attachments.count; i-- > 0;) {
        struct attachment *attachment = &worker->attachments.items[i];

        if (!attachment->module->plan.is_gate || layout_has(worker->layout, attachment->module))
            continue;
        close_links(context, attachment);
        module_release(attachment->module);
        *attachment = worker->attachments.items[--worker->attachments.count];
    }
}

/* Links outlive an exec, and are kept: they catch the new program's very first allocation. */
static void attach_new_modules(struct worker_context *context, struct worker *worker)
{
    if (!worker->layout || !context->is_armed)
        return;

    drop_old_gates(context, worker);
    vec_for_each (module, &worker->layout->modules) {
        if (!probe_plan_is_empty(&(*module)->plan) && !is_attached(worker, *module))
            vec_push(&worker->attachments, (struct attachment){.module = module_retain(*module)});
    }
    if (worker->state.gate != worker->layout->gate)
        worker_steer(context, worker, worker->heap_phase, false);
    if (match_all_links(context, worker))
        note_gap(worker);
}

/* The new links come before the old ones go; a call that both see is still counted once. */
static void move_anchor(struct worker_context *context, struct worker *worker)
{
    pid_t anchor = process_find_live_thread(worker->pid);
    if (anchor == 0)
        return;

    if (worker->attachments.count > 0 &&
        links_are_perf_events(context->kernel, worker->pid, worker->anchor))
        blind_spots_add(&worker->facts.blind_spots, BLIND_PROBE_GAP, 1, NULL);
    worker->anchor = anchor;
    worker->anchor_is_lost = false;
    vec_for_each (attachment, &worker->attachments) {
        struct attachment old = *attachment;

        *attachment = (struct attachment){old.module, old.route, .obstacle = old.obstacle};
        match_links(context, worker, attachment);
        close_links(context, &old);
    }
}

static void read_code_and_command(struct worker_context *context, struct worker *worker)
{
    char *command = worker->layout ? NULL : process_read_command(worker->anchor);
    if (command) {
        free(worker->facts.command);
        worker->facts.command = command;
    }
    struct layout *layout =
        layouts_read(&context->layouts, worker->anchor, worker->state.code_epoch);
    if (layout)
        set_layout(context, worker, layout);
}

static bool catch_up(struct worker_context *context, struct worker *worker)
{
    /* This also makes sure that the PID is still a worker's, and not a stranger's by now. */
    if (!worker_refresh_state(context, worker))
        return false;
    if (worker->anchor_is_lost)
        move_anchor(context, worker);
    if (!worker->layout || worker->layout->ref.code_epoch != worker->state.code_epoch)
        read_code_and_command(context, worker);
    attach_new_modules(context, worker);
    return true;
}

void worker_graft(struct worker_context *context, struct worker *worker)
{
    if (context->is_armed && gating_graft(worker))
        catch_up(context, worker);
}

void worker_update(struct worker_context *context, struct worker *worker)
{
    /* Only the thread that holds a process can stop it. */
    if (catch_up(context, worker) && !worker->is_held)
        worker_graft(context, worker);
    worker->needs_update = false;
    /* The gap lasts until the gate or the probes are in place. */
    if (!routes_include(worker, ROUTE_PENDING))
        worker->changed_at = 0;
}

void worker_destroy(struct worker_context *context, struct worker *worker)
{
    vec_for_each (attachment, &worker->attachments) {
        close_links(context, attachment);
        module_release(attachment->module);
    }
    vec_free(&worker->attachments);
    set_layout(context, worker, NULL);
    free(worker->gating.refusal);
    worker_facts_free(&worker->facts);
    free(worker);
}
