/* Watches a tree of processes, and says what each holds. The rest of memwatch sees only this. */
#pragma once

#include "user/base/error.h"
#include "user/base/observation.h"
#include "user/catalog/pool_spec.h"
#include "user/proc/process.h"

/* Across all workers. Beyond these the ledger degrades, and says so. */
struct tracer_limits {
    uint64_t blocks; /* live ones that are kept exactly */
    uint64_t stacks; /* each worker's count apart */
};

struct tracer;

/* Loads the BPF programs, but watches nothing yet. `pools` must outlive all that it observes. */
struct tracer *tracer_create(struct tracer_limits limits, struct tracing_policy policy,
                             const pool_spec_list *pools, struct error *error);

/* Removes all probes. Takes NULL. */
void tracer_destroy(struct tracer *tracer);

/*
 * Follows these processes and their descendants, present and future, and starts
 * on their unwind tables. False if all are gone.
 */
bool tracer_adopt_trees(struct tracer *tracer, const pid_list *roots);

/*
 * Follows a child of memwatch that has yet to exec, and that will wait
 * for tracer_settle() until it is released.
 */
bool tracer_adopt_held(struct tracer *tracer, pid_t pid);
void tracer_release(struct tracer *tracer, pid_t pid);

/* Gives it the gate, if that is due. For the thread that has stopped it after a system call. */
void tracer_graft_held(struct tracer *tracer, pid_t pid);

/* Ends the tracing, and restores the allocators. False if a worker keeps its hooks. */
bool tracer_unhook(struct tracer *tracer, struct error *error);

/* Blocks until the tracer has dealt with all events so far, unwind tables included. */
void tracer_settle(struct tracer *tracer);

/* Unwind tables still to be built. Stacks through their files are cut until then. */
size_t tracer_pending_tables(struct tracer *tracer);

/* Attaches probes, to the workers of now and of later. */
void tracer_arm(struct tracer *tracer);

struct tracing_policy tracer_policy(const struct tracer *tracer);

/* Passes a wish to the governor. `worker` is an id; one that has exited is ignored. */
void tracer_wish(struct tracer *tracer, uint64_t worker, enum tracing_wish wish);

/* Becomes readable when the last worker has exited. */
int tracer_idle_doorbell(const struct tracer *tracer);

/*
 * Takes a look. Slow when there are new stacks to name. One thread
 * at a time; all else is thread-safe.
 */
void tracer_observe(struct tracer *tracer, struct observation *observation);
