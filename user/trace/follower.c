#include "user/trace/follower.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/trace/roster.h"
#include "user/trace/steering.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>

/* A new worker runs unseen until this thread has run, so it should not queue behind the job. */
enum { FOLLOWER_NICENESS = -15 };

struct follower {
    const struct kernel *kernel;
    pthread_t thread;
    bool is_running;
    int stop_doorbell;
    int idle_doorbell;

    pthread_mutex_t lock;
    struct ring_buffer *events;
    struct roster roster;
    uint32_t events_lost;
};

static int on_event(void *context, void *event, size_t size)
{
    struct follower *follower = context;

    if (size >= sizeof(struct worker_event))
        roster_handle(&follower->roster, event);
    return 0;
}

static void catch_up_locked(struct follower *follower)
{
    uint32_t events_lost = follower->kernel->worker_globals->events_lost;

    ring_buffer__consume(follower->events);
    if (events_lost != follower->events_lost)
        roster_reconcile(&follower->roster);
    follower->events_lost = events_lost;
    roster_update(&follower->roster);
    if (!follower->roster.workers && follower->roster.exited.count > 0)
        doorbell_ring(follower->idle_doorbell);
}

void follower_catch_up(struct follower *follower)
{
    LOCK_SCOPE(&follower->lock);
    catch_up_locked(follower);
}

static void govern(struct follower *follower)
{
    LOCK_SCOPE(&follower->lock);
    if (follower->roster.context.is_armed)
        roster_govern(&follower->roster);
}

static void *follow(void *argument)
{
    struct follower *follower = argument;
    struct pollfd sources[] = {
        {.fd = follower->stop_doorbell, .events = POLLIN},
        {.fd = follower->kernel->maps.worker_events, .events = POLLIN},
    };

    thread_set_niceness(FOLLOWER_NICENESS);
    for (double next_tick = 0;
         poll(sources, ARRAY_SIZE(sources), clock_poll_timeout(next_tick)) < 0 ||
         !sources[0].revents;) {
        follower_catch_up(follower);
        if (clock_now() >= next_tick) {
            govern(follower);
            next_tick = clock_now() + GOVERNOR_TICK_SECONDS;
        }
    }
    return NULL;
}

struct follower *follower_create(const struct kernel *kernel, struct modules *modules,
                                 struct tracing_policy policy, struct error *error)
{
    struct follower *follower = must_calloc(1, sizeof(*follower));

    follower->kernel = kernel;
    pthread_mutex_init(&follower->lock, NULL);
    roster_init(&follower->roster, kernel, modules, policy);
    follower->stop_doorbell = doorbell_create();
    follower->idle_doorbell = doorbell_create();
    follower->events = ring_buffer__new(kernel->maps.worker_events, on_event, follower, NULL);
    follower->is_running = follower->stop_doorbell >= 0 && follower->idle_doorbell >= 0 &&
                           follower->events &&
                           thread_start(&follower->thread, "mw-follow", follow, follower);
    if (follower->is_running)
        return follower;
    error_set_exhausted(error, "follow workers", errno);
    follower_destroy(follower);
    return NULL;
}

void follower_destroy(struct follower *follower)
{
    if (!follower)
        return;
    if (follower->is_running) {
        doorbell_ring(follower->stop_doorbell);
        pthread_join(follower->thread, NULL);
    }
    roster_free(&follower->roster);
    ring_buffer__free(follower->events);
    close_pointee(&follower->stop_doorbell);
    close_pointee(&follower->idle_doorbell);
    free(follower);
}

bool follower_adopt_trees(struct follower *follower, const pid_list *roots)
{
    LOCK_SCOPE(&follower->lock);
    roster_adopt_trees(&follower->roster, roots);
    catch_up_locked(follower);
    return follower->roster.last_id > 0;
}

bool follower_adopt_held(struct follower *follower, pid_t pid)
{
    LOCK_SCOPE(&follower->lock);
    struct worker *worker = roster_adopt(&follower->roster, pid);
    if (!worker)
        return false;

    /* Until its exec it is a copy of memwatch, whose code is of no interest. */
    worker->needs_update = false;
    worker->is_held = true;
    worker->facts.seen_from_start = true;
    return true;
}

void follower_release(struct follower *follower, pid_t pid)
{
    LOCK_SCOPE(&follower->lock);
    struct worker *worker = hash_find(follower->roster.workers, pid);

    if (worker)
        worker->is_held = false;
}

void follower_graft_held(struct follower *follower, pid_t pid)
{
    LOCK_SCOPE(&follower->lock);
    struct worker *worker = hash_find(follower->roster.workers, pid);

    if (worker)
        worker_graft(&follower->roster.context, worker);
}

bool follower_unhook(struct follower *follower, struct error *error)
{
    LOCK_SCOPE(&follower->lock);
    struct worker_context *context = &follower->roster.context;

    if (context->policy.gate_scope == GATE_NOWHERE)
        return true;
    context->is_armed = false;
    catch_up_locked(follower);
    bool is_done = roster_unhook(&follower->roster, error);
    uint64_t last_id = follower->roster.last_id;

    /* A child that was forked meanwhile has its parent's hooks. */
    catch_up_locked(follower);
    return last_id == follower->roster.last_id ? is_done : roster_unhook(&follower->roster, error);
}

void follower_arm(struct follower *follower)
{
    LOCK_SCOPE(&follower->lock);
    follower->roster.context.is_armed = true;
    follower->kernel->worker_globals->is_armed = true;
    hash_for_each (worker, follower->roster.workers) {
        /* One that was born while tables were built has run unseen, too. */
        worker->facts.seen_from_start = worker->is_held;
        worker->needs_update = !worker->is_held;
        steering_begin(&follower->roster.context, worker, worker->is_held);
    }
    catch_up_locked(follower);
}

void follower_wish(struct follower *follower, uint64_t worker, enum tracing_wish wish)
{
    LOCK_SCOPE(&follower->lock);
    roster_wish(&follower->roster, worker, wish);
}

int follower_idle_doorbell(const struct follower *follower)
{
    return follower->idle_doorbell;
}

void follower_report(struct follower *follower, struct observation *observation)
{
    LOCK_SCOPE(&follower->lock);
    catch_up_locked(follower);
    roster_report(&follower->roster, observation);
    layouts_trim(&follower->roster.context.layouts);
}
