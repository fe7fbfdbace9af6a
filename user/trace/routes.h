/* Decides how each of a worker's allocators is traced: by uprobes, or through the gate. */
#pragma once

#include "user/inject/graft.h"
#include "user/trace/worker.h"

/* Sets each attachment's route. True if one that the ledger relied on has changed. */
bool routes_choose(const struct worker_context *context, struct worker *worker);

bool routes_include(const struct worker *worker, enum route route);

/* False, with the reason, if a process is not to have the gate. Neither touches it. */
bool routes_check_process(pid_t thread, struct error *error);
bool routes_check_file(const struct module *module, struct error *error);

/* Gives up on the gate for this program and its forks. */
void routes_bar_gate(struct worker *worker, const char *reason);

/* For an allocator's file. It has no hooks if its plan has a problem. */
struct graft routes_graft_for(const struct worker *worker, const struct placement *placement);
