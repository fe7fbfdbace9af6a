/* One look at the workers: the plain data that the tracer produces and the model takes in. */
#pragma once

#include "user/base/blind_spot.h"
#include "user/base/footprint.h"
#include "user/base/jvm_memory.h"
#include "user/base/place.h"
#include "user/base/pool_reading.h"
#include "user/base/stack.h"
#include "user/base/tracing.h"

#include <sys/types.h>

enum exit_reason {
    STILL_RUNNING,
    EXITED,
    KILLED_BY_SIGNAL,
    ENDED_UNSEEN,  /* its exit event was lost */
    KILLED_BY_OOM, /* the kernel said so; `code` is SIGKILL */
    EXIT_REASONS,
};

struct worker_exit {
    enum exit_reason reason;
    int code; /* the status, or the signal's number */
};

/* All that is known of a worker but its sites. */
struct worker_facts {
    uint64_t id; /* unlike the PID, never reused */
    pid_t pid;
    pid_t ppid;
    char *command;
    char *allocators; /* those that are probed, separated by spaces */
    struct worker_exit exit;
    uint32_t space;      /* changes when an exec replaces all its memory */
    uint32_t heap_space; /* also changes when the heap's ledger starts afresh */
    double since;        /* when this address space came under watch */
    bool seen_from_start;
    bool is_fork;        /* it has not exec'd since */
    uint32_t code_files; /* how many it has mapped */
    uint64_t rss_bytes;
    uint64_t private_bytes;
    uint64_t peak_rss_bytes; /* of an OOM victim only */
    struct footprint footprint;
    struct memory_limit limit;
    struct memory_limit device_limit; /* of the GPU that it uses most */
    struct tracing tracing;
    uint64_t failed_allocations; /* of the heap; the others are events */
    uint64_t unknown_frees;      /* of the heap */
    uint64_t unknown_cuda_frees;
    uint64_t memory_records_lost;
    bool has_cuda;
    int64_t driver_bytes; /* on all GPUs, by NVML; 0 if that has no figure */
    struct jvm_memory jvm;
    blind_spot_list blind_spots;
};

struct site_reading {
    struct stack *stack;
    struct site_place place;
    bool estimated;
    int64_t live_bytes;
    int64_t live_count;
    int64_t error_bytes;    /* from sampling: live_bytes is this near to the truth 19 times in 20 */
    int64_t resident_bytes; /* DOMAIN_MMAP only: the part that was touched; an estimate */
    double total_age;       /* of all its blocks, in seconds; 0 unless it is of a traced heap */
};

typedef VEC(struct site_reading) site_reading_list;

struct worker_reading {
    struct worker_facts facts;
    site_reading_list sites; /* one stack can appear twice; the parts then add up */
    pool_reading_list pools;
};

enum event_kind {
    EVENT_ALLOCATION_FAILED, /* `count` times, for `bytes` each */
    EVENT_POOL_FLUSH,        /* `count` buffers of `bytes` in all were given back */
    EVENT_TRACING_CHANGED,   /* `status` is the new tracing_state */
    EVENT_OOM_KILL,          /* `bytes` is the victim's peak RSS */
    EVENT_KINDS,
};

struct event {
    double time;
    enum event_kind kind;
    pid_t pid;
    struct site_place place;
    uint64_t bytes;
    uint64_t count;
    int status;          /* CUDA's, or 0 */
    struct stack *stack; /* may be NULL */
    uint32_t host;       /* an index among a snapshot's hosts */
};

typedef VEC(struct event) event_list;

/* An exited worker is in one observation, as it was at its exit, and in no later one. */
struct observation {
    double time;
    VEC(struct worker_reading) workers;
    blind_spot_list blind_spots; /* that belong to no one worker; counted since the start */
    event_list events;           /* the latest since the start, oldest first */
};

void events_add_all(event_list *events, const event_list *more);
void events_free(event_list *events);

void worker_facts_copy(struct worker_facts *copy, const struct worker_facts *facts);
/* The gate reports no free of a block that it did not take, such as one from before its time. */
static inline bool worker_sees_every_free(const struct worker_facts *facts)
{
    bool has_taken_all =
        facts->seen_from_start && !facts->is_fork && facts->heap_space == facts->space;

    return facts->tracing.state == TRACING_EXACT && (!facts->tracing.is_gated || has_taken_all);
}

void worker_facts_free(struct worker_facts *facts);
void observation_free(struct observation *observation);
