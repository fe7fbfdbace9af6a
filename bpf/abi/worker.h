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
    COUNT_MEMORY_LOST,      /* records of mappings and pages */
    WORKER_COUNTERS,
};

/* What the heap's probes do when they are hit. */
enum heap_phase {
    HEAP_RECORDING,
    HEAP_FREES_ONLY,
    HEAP_IGNORED, /* they are absent, or on their way in or out */
};

/* What a worker's time is spent on. The gate's small blocks are apart, since it paces those. */
enum cost_family { COST_HEAP, COST_CALLS, COST_MEMORY, COST_SAMPLES, COST_FAMILIES };

/* Two for mappings, chosen by the caller's address, so that a hot caller may spare a rare one. */
enum pacer { PACER_PAGES, PACER_HUGE_PAGES, PACER_MAPPINGS, PACERS = PACER_MAPPINGS + 2 };

/* By PID as memwatch sees it. User space adds the first ones; from then on only BPF writes. */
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

    /* A gap in the probes gives the heap a new space, so that no block outlives an unseen free. */
    __u32 heap_space;
    __u32 heap_phase;
    __u32 sample_bytes;          /* the gate's interval at its latest sample, or 0 */
    __u32 coarsest_sample_bytes; /* in this heap space */
    __u64 cost_ns[COST_FAMILIES];
    __u64 pacers[PACERS];
    __u64 program_break;  /* as last seen; 0 if it has not been */
    __u64 last_read_page; /* of those sampled */
    __u64 gate;           /* its address, or 0 */
};

/* The arguments of the program by which user space changes how a worker is traced. */
struct steering {
    __u64 pid;
    __u64 heap_phase;
    __u64 renews_heap;
    __u64 forgets_pools;
    __u64 gate;
};

enum worker_event_kind {
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_EXEC_FROM_THREAD, /* the process goes on in another task than its old leader */
    EVENT_CODE_MAPPED,
    EVENT_THREAD_EXIT, /* sent only for the leader, and for any thread that outlives it */
    EVENT_EXIT,
    EVENT_OOM_EXIT,
};

struct worker_event {
    __u32 kind;
    __u32 pid;
    union {
        __u32 detail;
        __u32 parent_pid;  /* EVENT_FORK */
        __u32 thread_id;   /* EVENT_THREAD_EXIT */
        __u32 wait_status; /* EVENT_EXIT */
        __u32 peak_pages;  /* EVENT_OOM_EXIT: the most that was ever resident */
    };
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
    __u32 gate_bytes;
    __u32 is_armed; /* until then, mappings and pages are not recorded */
    __u32 paces_mappings;

    /* What one trap costs on this machine. */
    __u32 emulated_ns;
    __u32 stepped_ns;
    __u32 return_ns;
};
