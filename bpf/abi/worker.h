/* The watched processes, and the events that tell user space of their changes. */
#pragma once

#include <linux/types.h>

#define MAX_WORKERS 16384
#define WORKER_NAME_SIZE 16

enum worker_counter {
    COUNT_FAILED_ALLOCATIONS,
    COUNT_UNKNOWN_FREES,    /* of blocks that the ledger doesn't hold */
    COUNT_BLOCKS_SKIPPED,   /* passed over by sampling */
    COUNT_BLOCKS_LOST,      /* meant to be recorded, but there was no room */
    COUNT_STACKS_LOST,      /* recorded without their stack */
    COUNT_CALLS_UNREADABLE, /* their state or result could not be had */
    COUNT_RECORDS_LOST,     /* of CUDA and pool calls */
    COUNT_RESULTS_MISSED,   /* of pool calls that left by a tail jump */
    WORKER_COUNTERS,
};

/* Keyed by PID as memwatch sees it. User space adds the first ones; from then on only BPF writes.
 */
struct worker_state {
    __u32 space;      /* names the address space: new at each fork and exec, never reused */
    __u32 code_epoch; /* counts changes to its code, to tell whether a layout is current */
    __u32 pid;
    __u8 leader_exited;
    __u8 seen_from_start; /* it can hold no pool or CUDA state from before memwatch */
    __u8 has_pools;       /* that cache buffers, which the heap's frees may release */
    __u8 has_records;     /* of any CUDA or pool call */
    __u64 new_code_start; /* spans all that was mapped since the layout was last current */
    __u64 new_code_end;
    __u64 counters[WORKER_COUNTERS];
};

enum worker_event_kind {
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_EXEC_FROM_THREAD, /* the process goes on in another task than its old leader */
    EVENT_CODE_MAPPED,
    EVENT_THREAD_EXIT, /* sent only for the leader, and for any thread that outlives it */
    EVENT_EXIT,
};

struct worker_event {
    __u32 kind;
    __u32 pid;
    __u32 parent_pid;  /* EVENT_FORK */
    __u32 thread_id;   /* EVENT_THREAD_EXIT */
    __u32 wait_status; /* EVENT_EXIT */
    __u32 unused;
    __u64 time_ns; /* CLOCK_MONOTONIC */
    char name[WORKER_NAME_SIZE];
    struct worker_state state;
};

/* Shared memory: both sides change it, with atomics. */
struct worker_globals {
    __u32 last_space;
    __u32 events_lost;
    __u32 forks_lost; /* the table of workers was full */
};
