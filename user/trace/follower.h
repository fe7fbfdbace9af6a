/* The thread that answers forks, execs, new libraries and overspending, whatever else goes on. */
#pragma once

#include "user/base/observation.h"
#include "user/proc/process.h"
#include "user/trace/modules.h"

struct follower;

struct follower *follower_create(const struct kernel *kernel, struct modules *modules,
                                 struct tracing_policy policy, struct error *error);

/* Detaches from all workers. Takes NULL. */
void follower_destroy(struct follower *follower);

/* The rest may be called from any thread; tracer.h says what each does. */
bool follower_adopt_trees(struct follower *follower, const pid_list *roots);
bool follower_adopt_held(struct follower *follower, pid_t pid);
void follower_release(struct follower *follower, pid_t pid);
void follower_graft_held(struct follower *follower, pid_t pid);
bool follower_unhook(struct follower *follower, struct error *error);
void follower_arm(struct follower *follower);
void follower_wish(struct follower *follower, uint64_t worker, enum tracing_wish wish);
int follower_idle_doorbell(const struct follower *follower);

/* Handles all events so far. */
void follower_catch_up(struct follower *follower);

/* Adds a reading, as yet without sites, for each live worker and each newly exited one. */
void follower_report(struct follower *follower, struct observation *observation);
