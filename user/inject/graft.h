/*
 * Leads one allocator of a process through the gate, and back again. The gate and the
 * stubs are never unmapped, since a thread may be inside them; a later graft reuses them.
 * Each step leaves a process that works, so memwatch may be killed at any of them.
 */
#pragma once

#include "user/inject/hooks.h"
#include "user/inject/outcome.h"

#include <sys/types.h>

struct graft {
    pid_t pid;
    pid_t thread;
    bool is_held; /* as for freeze_run() */
    const hook_list *hooks;
    uint64_t bias; /* of the allocator's file */
    uint64_t gate; /* 0 if the process has none yet */
    uint64_t room; /* from errand_room() */
};

enum graft_state {
    GRAFT_ABSENT,
    GRAFT_WHOLE,
    GRAFT_PARTIAL, /* or another release's; uprobes could corrupt it all the same */
    GRAFT_UNREADABLE,
};

/* Only reads. */
enum graft_state graft_inspect(const struct graft *graft);

/* Sets graft->gate if it maps one. */
enum outcome graft_install(struct graft *graft, struct error *error);
enum outcome graft_remove(const struct graft *graft, struct error *error);
