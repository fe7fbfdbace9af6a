/* One watched process: keeps its layout current and its files probed. Not thread-safe. */
#pragma once

#include "gate/abi.h"
#include "user/base/observation.h"
#include "user/trace/governor.h"
#include "user/trace/layout.h"
#include "user/trace/links.h"

/* What all workers share. */
struct worker_context {
    const struct kernel *kernel;
    struct layouts layouts;
    struct job_pool *closer;
    struct tracing_policy policy;
    struct newcomers newcomers;
    struct newcomers gate_starts;
    bool is_armed; /* until then layouts are read, but no probes attached */
};

/* How an allocator is traced. A uprobe on a hooked function would corrupt it. */
enum route {
    ROUTE_UNKNOWN,
    ROUTE_PROBES,
    ROUTE_PENDING, /* it waits for the gate */
    ROUTE_GATE,
    ROUTE_BLOCKED, /* it is hooked in a way that is of no use */
};

/* How long after its exec a program counts as starting. */
enum { STARTING_SECONDS = 5 };

struct gating {
    double open_until; /* under GATE_AT_START */
    char *refusal;     /* why the process gets no gate, or NULL */
    unsigned tries;
    double first_try;
};

struct pacing {
    bool is_tuned; /* for the present ledger */
    bool was_tuned;
    uint64_t first_sample_bytes;
    struct gate_settings displaced; /* another memwatch's, while this one takes every block */
    bool is_focused;
    double focus_start;
};

struct attachment {
    struct module *module;
    enum route route;
    const char *obstacle; /* why this file gets no gate, or NULL */
    link_list links[LINK_SETS];
    bool is_on[LINK_SETS];
    bool has_failed; /* it then has no links, and gets none */
};

struct worker {
    pid_t pid;
    struct worker_facts facts;
    struct worker_state state; /* as last read from the kernel */
    struct layout *layout;
    VEC(struct attachment) attachments;

    struct gating gating;
    struct pacing pacing;
    struct governor governor;
    enum heap_phase heap_phase; /* of the governor's decisions, those that have been carried out */
    bool pools_are_paused;
    bool has_parents_breakpoints;
    bool was_probed;
    int64_t anonymous_at_recording;

    pid_t anchor; /* the thread that its probes hang on */
    bool anchor_is_lost;
    bool needs_update;
    bool is_held;      /* it waits for memwatch, so nothing is missed */
    double changed_at; /* when the oldest event that awaits an update happened; 0 if unknown */
    UT_hash_handle hh;
};

struct worker *worker_create(uint64_t id, pid_t pid, const struct worker_state *state);

/* Takes over what a fork has copied, so that probes can be attached without reading /proc. */
void worker_inherit(struct worker_context *context, struct worker *child,
                    const struct worker *parent);

/* Takes in a newer state; one with a new address space means an exec. Older ones are ignored. */
void worker_set_state(struct worker_context *context, struct worker *worker,
                      const struct worker_state *state);

/* Reads the kernel's state. False if the process has exited. */
bool worker_refresh_state(struct worker_context *context, struct worker *worker);

/* Catches up with new code and lost threads. */
void worker_update(struct worker_context *context, struct worker *worker);

/* Tries to lead the allocators that wait for it through the gate. */
void worker_graft(struct worker_context *context, struct worker *worker);

/* Tells BPF what to do when the heap's probes are hit, and whether to start a new ledger. */
void worker_steer(const struct worker_context *context, const struct worker *worker,
                  enum heap_phase phase, bool renews_heap);

/* Attaches and detaches until the links are those that `heap_phase` and `pools_are_paused` need. */
void worker_match_links(struct worker_context *context, struct worker *worker);

void worker_close_links(struct worker_context *context, struct worker *worker);

/* Closes its links and frees it. */
void worker_destroy(struct worker_context *context, struct worker *worker);
