#include "user/trace/roster.h"

#include "user/trace/calibrate.h"
#include "user/trace/coverage.h"
#include "user/trace/gating.h"
#include "user/trace/pacing.h"
#include "user/trace/steering.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

void roster_init(struct roster *roster, const struct kernel *kernel, struct modules *modules,
                 struct tracing_policy policy)
{
    *roster = (struct roster){
        .context = {kernel, .layouts = {.kernel = kernel, .modules = modules},
                    .closer = links_create_closer(), .policy = policy},
    };
    calibrate_traps(kernel, roster->context.closer);
}

static void drop(struct roster *roster, struct worker *worker)
{
    hash_remove(roster->workers, worker);
    worker_destroy(&roster->context, worker);
}

bool roster_unhook(struct roster *roster, struct error *error)
{
    struct error cause;
    bool is_done = true;

    hash_for_each (worker, roster->workers)
        worker_close_links(&roster->context, worker);
    job_pool_wait(roster->context.closer);
    hash_for_each (worker, roster->workers) {
        if (!gating_remove(worker, &cause))
            is_done =
                error_set(error,
                          "the gate stays in PID %d, since %s; it is idle there, and the next "
                          "`memwatch -p %d --inject` removes it",
                          worker->pid, cause.message, worker->pid);
    }
    return is_done;
}

void roster_free(struct roster *roster)
{
    while (roster->workers) {
        pacing_restore(roster->workers);
        drop(roster, roster->workers);
    }
    vec_for_each (facts, &roster->exited)
        worker_facts_free(facts);
    vec_free(&roster->exited);
    layouts_free(&roster->context.layouts);
    job_pool_destroy(roster->context.closer);
}

static struct worker *enrol(struct roster *roster, pid_t pid, pid_t ppid,
                            const struct worker_state *state, bool is_newcomer)
{
    struct worker *worker = worker_create(++roster->last_id, pid, state);

    worker->facts.ppid = ppid;
    worker->facts.command = must_strdup("?");
    hash_add(roster->workers, pid, worker);
    steering_begin(&roster->context, worker, is_newcomer);
    return worker;
}

struct worker *roster_adopt(struct roster *roster, pid_t pid)
{
    const struct kernel *kernel = roster->context.kernel;
    struct process_status status;
    if (hash_find(roster->workers, pid) || pid == getpid() || !process_read_status(pid, &status) ||
        status.is_kernel_thread)
        return NULL;

    struct worker_state state = {
        .space = __atomic_add_fetch(&kernel->worker_globals->last_space, 1, __ATOMIC_SEQ_CST),
        .pid = (uint32_t)pid,
        .leader_exited = status.is_exiting,
        .program_break = process_read_break(process_find_live_thread(pid)),
    };
    state.heap_space = state.space;
    if (bpf_map_update_elem(kernel->maps.workers, &pid, &state, BPF_NOEXIST) != 0) {
        roster->not_admitted += errno != EEXIST;
        return NULL;
    }
    /* Only if it lives now that it is in the table will its exit be reported. */
    if (process_find_live_thread(pid) == 0) {
        bpf_map_delete_elem(kernel->maps.workers, &pid);
        return NULL;
    }
    struct worker *worker = enrol(roster, pid, status.ppid, &state, false);
    worker->facts.is_fork = status.is_fork;
    return worker;
}

/* Parents go in before their children are listed, so each child is either listed or announced. */
void roster_adopt_trees(struct roster *roster, const pid_list *roots)
{
    pid_list generation = {0};

    vec_for_each (root, roots)
        vec_push(&generation, *root);
    while (generation.count > 0) {
        pid_list adopted = {0};

        vec_for_each (pid, &generation) {
            if (roster_adopt(roster, *pid))
                vec_push(&adopted, *pid);
        }
        generation.count = 0;
        process_list_children(&adopted, &generation);
        vec_free(&adopted);
    }
    vec_free(&generation);
}

static void finish(struct roster *roster, struct worker *worker, struct worker_exit exit)
{
    struct worker_facts facts;

    worker->facts.exit = exit;
    steering_end(&roster->context, worker);
    coverage_describe(worker, &facts);
    vec_push(&roster->exited, facts);
    drop(roster, worker);
}

static struct worker_exit exit_of(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return (struct worker_exit){KILLED_BY_SIGNAL, WTERMSIG(wait_status)};
    return (struct worker_exit){EXITED, WEXITSTATUS(wait_status)};
}

/* The kernel's short name must do for a worker that is gone before its command line is read. */
static void name_after_event(struct worker *worker, const struct worker_event *event)
{
    free(worker->facts.command);
    worker->facts.command = must_format("%.*s", (int)sizeof(event->name), event->name);
}

static struct worker *handle_fork(struct roster *roster, struct worker *known,
                                  const struct worker_event *event)
{
    if (known && known->state.space >= event->state.space)
        return known;
    if (known)
        finish(roster, known, (struct worker_exit){.reason = ENDED_UNSEEN});

    pid_t ppid = (pid_t)event->parent_pid;
    struct worker *child = enrol(roster, (pid_t)event->pid, ppid, &event->state, true);
    const struct worker *parent = hash_find(roster->workers, ppid);

    child->facts.seen_from_start = true;
    child->facts.is_fork = true;
    name_after_event(child, event);
    if (parent)
        worker_inherit(&roster->context, child, parent);
    return child;
}

void roster_handle(struct roster *roster, const struct worker_event *event)
{
    pid_t pid = (pid_t)event->pid;
    struct worker *worker = hash_find(roster->workers, pid);

    if (event->kind == EVENT_FORK)
        worker = handle_fork(roster, worker, event);
    if (!worker)
        return;

    if (event->state.space > worker->state.space)
        name_after_event(worker, event);
    worker_set_state(&roster->context, worker, &event->state);
    if (event->kind == EVENT_OOM_EXIT) {
        worker->facts.peak_rss_bytes = (uint64_t)event->peak_pages * getpagesize();
        finish(roster, worker, (struct worker_exit){KILLED_BY_OOM, SIGKILL});
        return;
    }
    if (event->kind == EVENT_EXIT) {
        finish(roster, worker, exit_of((int)event->wait_status));
        return;
    }
    if (event->kind == EVENT_EXEC_FROM_THREAD ||
        (event->kind == EVENT_THREAD_EXIT && (pid_t)event->thread_id == worker->anchor))
        worker->anchor_is_lost = true;
    if (worker->changed_at == 0)
        worker->changed_at = (double)event->time_ns / 1e9;
    worker->needs_update = true;
}

void roster_update(struct roster *roster)
{
    hash_for_each (worker, roster->workers) {
        if (worker->needs_update)
            worker_update(&roster->context, worker);
    }
}

void roster_govern(struct roster *roster)
{
    hash_for_each (worker, roster->workers)
        steering_tick(&roster->context, worker);
}

void roster_wish(struct roster *roster, uint64_t id, enum tracing_wish wish)
{
    if (wish == WISH_GATE)
        roster->context.policy.gate_scope = GATE_ANYWHERE;
    hash_for_each (worker, roster->workers) {
        if (worker->facts.id == id || wish == WISH_GATE)
            steering_wish(&roster->context, worker, wish);
    }
}

void roster_reconcile(struct roster *roster)
{
    int table = roster->context.kernel->maps.workers;
    struct process_status status;
    struct worker_state state;
    pid_t pid;

    hash_for_each (worker, roster->workers) {
        worker->needs_update = true;
        if (!worker_refresh_state(&roster->context, worker))
            finish(roster, worker, (struct worker_exit){.reason = ENDED_UNSEEN});
        else if (process_find_live_thread(worker->pid) != worker->anchor)
            worker->anchor_is_lost = true;
    }
    for (int end = bpf_map_get_next_key(table, NULL, &pid); !end;
         end = bpf_map_get_next_key(table, &pid, &pid)) {
        if (!hash_find(roster->workers, pid) && bpf_map_lookup_elem(table, &pid, &state) == 0)
            enrol(roster, pid, process_read_status(pid, &status) ? status.ppid : 0, &state, true);
    }
}

void roster_report(struct roster *roster, struct observation *observation)
{
    const struct worker_globals *globals = roster->context.kernel->worker_globals;

    vec_for_each (facts, &roster->exited)
        vec_push(&observation->workers, (struct worker_reading){.facts = *facts});
    roster->exited.count = 0;

    hash_for_each (worker, roster->workers) {
        struct worker_reading reading = {0};

        worker_refresh_state(&roster->context, worker);
        coverage_describe(worker, &reading.facts);
        vec_push(&observation->workers, reading);
    }
    blind_spots_add(&observation->blind_spots, BLIND_EVENTS_LOST, globals->events_lost, NULL);
    blind_spots_add(&observation->blind_spots, BLIND_WORKER_TABLE_FULL,
                    globals->forks_lost + roster->not_admitted, NULL);
}
