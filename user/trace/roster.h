/* The set of workers, and how each event changes it. Not thread-safe. */
#pragma once

#include "user/proc/process.h"
#include "user/trace/worker.h"

struct roster {
    struct worker_context context;
    struct worker *workers;
    VEC(struct worker_facts) exited; /* since the last roster_report() */
    uint64_t last_id;
    uint64_t not_admitted;
};

void roster_init(struct roster *roster, const struct kernel *kernel, struct modules *modules,
                 struct tracing_policy policy);

/* Takes the gate out of every worker's way. False if any keeps its hooks; those are idle. */
bool roster_unhook(struct roster *roster, struct error *error);

/* Detaches from all workers, and waits for that. */
void roster_free(struct roster *roster);

/* Adds a running process. NULL if it is gone, already watched, or one too many. */
struct worker *roster_adopt(struct roster *roster, pid_t pid);

/* Adds running processes and all their descendants, except memwatch itself. */
void roster_adopt_trees(struct roster *roster, const pid_list *roots);

/* Only takes note; roster_update() does the slow work, once for a whole run of events. */
void roster_handle(struct roster *roster, const struct worker_event *event);
void roster_update(struct roster *roster);

/* Keeps each worker to its budget. Call it every GOVERNOR_TICK_SECONDS. */
void roster_govern(struct roster *roster);
void roster_wish(struct roster *roster, uint64_t id, enum tracing_wish wish);

/* After lost events: takes the kernel's table of workers for the truth. */
void roster_reconcile(struct roster *roster);

/* Adds a reading, as yet without sites, for each live worker and each newly exited one. */
void roster_report(struct roster *roster, struct observation *observation);
