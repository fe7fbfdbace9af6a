/* Attaches a file's probes to one process, and detaches them in the background. */
#pragma once

#include "user/base/job_pool.h"
#include "user/trace/kernel.h"
#include "user/trace/probe_plan.h"

#include <sys/types.h>

typedef VEC(int) link_list;

struct link_target {
    pid_t pid;
    pid_t anchor; /* the live thread that the probes hang on; they fire for all threads */
    int file;
};

/* The probes that come and go together. */
enum link_set { LINKS_FREES, LINKS_ALLOCATIONS, LINKS_CALLS, LINK_SETS };

/* On failure, sets errno and leaves a part in `links`, to be closed: it could miss frees. */
bool links_attach(const struct kernel *kernel, const struct probe_plan *plan, enum link_set set,
                  struct link_target target, link_list *links);

/* Whether probes on this anchor are perf events, which stop firing when their thread exits. */
bool links_are_perf_events(const struct kernel *kernel, pid_t pid, pid_t anchor);

/* Each close waits tens of milliseconds for RCU, but closes in parallel share the wait. */
struct job_pool *links_create_closer(void);

/* Empties `links`. */
void links_close(link_list *links, struct job_pool *closer);
