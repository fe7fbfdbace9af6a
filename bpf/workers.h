/* Finds the watched process that a task belongs to. Every program filters with this first. */
#pragma once

#include "vmlinux.h"

#include "bpf/abi/call.h"
#include "bpf/abi/worker.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_WORKERS);
    __type(key, __u32);
    __type(value, struct worker_state);
} workers SEC(".maps") __weak;

struct worker_globals worker_globals __weak;

/* The inode of memwatch's PID namespace; 0 for the initial one. */
const volatile __u32 own_pid_namespace __weak;

/* The task's ID in memwatch's PID namespace, or 0 if it has none there. */
static inline __u32 visible_thread_id(struct task_struct *task)
{
    if (own_pid_namespace == 0)
        return task->pid;

    struct pid *pid = task->thread_pid;
    __u32 deepest = BPF_CORE_READ(pid, level);
    for (__u32 level = 1; level <= MAX_PID_NS_LEVEL && level <= deepest; level++) {
        struct upid *number =
            (void *)&pid->numbers[0] + (__u64)level * bpf_core_type_size(struct upid);
        if (BPF_CORE_READ(number, ns, ns.inum) == own_pid_namespace)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static inline __u32 visible_pid(struct task_struct *task)
{
    return own_pid_namespace == 0 ? (__u32)task->tgid : visible_thread_id(task->group_leader);
}

static inline struct worker_state *worker_of(struct task_struct *task)
{
    __u32 pid = visible_pid(task);

    return bpf_map_lookup_elem(&workers, &pid);
}

static inline void worker_count(struct worker_state *worker, enum worker_counter counter)
{
    __sync_fetch_and_add(&worker->counters[counter], 1);
}

/* What it cost to reach a uprobe on an instruction. */
static inline __u64 trap_cost(__u64 cookie)
{
    return cookie & COOKIE_IS_STEPPED ? worker_globals.stepped_ns : worker_globals.emulated_ns;
}

/* A program that seems to take longer than this was preempted. */
#define LONGEST_PROGRAM_NS 200000

static inline __u64 time_since(__u64 start)
{
    __u64 elapsed = bpf_ktime_get_ns() - start;

    return elapsed < LONGEST_PROGRAM_NS ? elapsed : LONGEST_PROGRAM_NS;
}

/* Charges a worker for a program that has run since `start`, and for the trap that led to it. */
static inline void worker_charge(struct worker_state *worker, enum cost_family family, __u64 start,
                                 __u64 trap_ns)
{
    __sync_fetch_and_add(&worker->cost_ns[family], trap_ns + time_since(start));
}
