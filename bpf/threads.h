/*
 * Each traced thread's calls in progress, and its scratch space. A per-CPU map
 * won't do, since uprobe programs can be preempted. Nor will task storage: on a
 * preemptible kernel it refuses while a preempted task on that CPU is using it.
 */
#pragma once

#include "bpf/abi/memory.h"
#include "bpf/abi/record.h"
#include "bpf/stack.h"
#include "bpf/workers.h"

#define MAX_THREADS 65536

#define MAX_OPEN_CALLS 4

/* Of an allocator. */
struct pending_call {
    __u64 sp; /* at entry, so it points at the return address; 0 when nothing is pending */
    __u64 return_address;
    __u64 size;
    __u64 out;
    struct block_key old_key;
    struct block old_block; /* taken from the ledger; its weight is 0 if there is none */
    __u64 action;
};

/* Of CUDA or a pool. */
struct open_call {
    __u64 sp; /* at entry; 0 if this place is free */
    __u64 fp;
    __u64 return_address;
    __u64 sources[RECORD_FIELDS];
    __u64 out_before;
    __u64 largest_address; /* of the heap blocks allocated during the call */
    __u64 largest_size;
    __u32 recipe;
    __u32 left_by; /* the kind of tail jump, or 0 */
};

struct thread_state {
    struct pending_call plain;
    struct pending_call throwing;
    struct pending_call gated;
    __u64 last_freed;
    __u64 last_recorded; /* by the allocator's own probes */
    struct open_call open_calls[MAX_OPEN_CALLS];
    __u64 may_have_open_calls;
    union { /* either one ends where the walk begins */
        struct call_record record;
        struct {
            char unused[sizeof(struct call_record) - sizeof(struct memory_record)];
            struct memory_record memory_record;
        };
    };
    struct stack_walk walk;
};

_Static_assert(__builtin_offsetof(struct thread_state, walk.site) ==
                   __builtin_offsetof(struct thread_state, record) + sizeof(struct call_record),
               "a record and its stack are sent as one");

/* By the kernel's own thread ID. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_THREADS);
    __type(key, __u32);
    __type(value, struct thread_state);
} threads SEC(".maps") __weak;

/* Zeroes, too many for the stack. Plain words, so that user space needn't know the type. */
__u64 blank_thread[sizeof(struct thread_state) / sizeof(__u64)] __weak;

static inline struct thread_state *thread_of(struct task_struct *task, struct worker_state *worker)
{
    __u32 id = task->pid;
    struct thread_state *thread = bpf_map_lookup_elem(&threads, &id);
    if (thread)
        return thread;

    bpf_map_update_elem(&threads, &id, blank_thread, BPF_NOEXIST);
    thread = bpf_map_lookup_elem(&threads, &id);
    if (!thread)
        worker_count(worker, COUNT_CALLS_UNREADABLE);
    return thread;
}

/* Looks first, since a delete takes a lock even for a thread that was never traced. */
static inline void thread_forget(__u32 id)
{
    if (bpf_map_lookup_elem(&threads, &id))
        bpf_map_delete_elem(&threads, &id);
}
