// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Keeps the set of workers up to date through fork, exec and exit, and tells user space. */
#include "vmlinux.h"

#include "bpf/arch_x86_64.h"
#include "bpf/code_tables.h"
#include "bpf/memory.h"
#include "bpf/oom.h"
#include "bpf/recorder.h"
#include "bpf/workers.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char program_license[] SEC("license") = "Dual BSD/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4 << 20);
} worker_events SEC(".maps");

/* Built in the ring, since a state is too large to be on the stack twice. */
static __always_inline void announce(struct task_struct *task, const struct worker_state *worker,
                                     enum worker_event_kind kind, __u32 detail)
{
    struct worker_event *event = bpf_ringbuf_reserve(&worker_events, sizeof(*event), 0);
    if (!event) {
        __sync_fetch_and_add(&worker_globals.events_lost, 1);
        return;
    }
    event->kind = kind;
    event->pid = worker->pid;
    event->detail = detail;
    event->time_ns = bpf_ktime_get_ns();
    event->state = *worker;
    bpf_probe_read_kernel_str(event->name, sizeof(event->name), task->comm);
    bpf_ringbuf_submit(event, 0);
}

static __u32 new_space(void)
{
    return __sync_fetch_and_add(&worker_globals.last_space, 1) + 1;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
    if (child->pid != child->tgid)
        return 0;
    const struct worker_state *parent_state = worker_of(parent);
    if (!parent_state)
        return 0;

    __u32 pid = visible_pid(child);
    __u32 space = new_space();
    struct worker_state state = {
        .space = space,
        .heap_space = space,
        .program_break = parent_state->program_break,
        .gate = parent_state->gate,
        .code_epoch = parent_state->code_epoch,
        .pid = pid,
        .seen_from_start = parent_state->seen_from_start && !parent_state->has_records,
        .new_code_start = parent_state->new_code_start,
        .new_code_end = parent_state->new_code_end,
    };
    if (bpf_map_update_elem(&workers, &pid, &state, BPF_NOEXIST) != 0) {
        /* Unless user space has just found the child in /proc, the table is full. */
        if (!bpf_map_lookup_elem(&workers, &pid))
            __sync_fetch_and_add(&worker_globals.forks_lost, 1);
        return 0;
    }
    announce(child, &state, EVENT_FORK, visible_pid(parent));
    return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_thread_id)
{
    struct worker_state *worker = worker_of(task);
    if (!worker)
        return 0;

    thread_forget(old_thread_id);
    worker->space = new_space();
    worker->heap_space = worker->space;
    worker->sample_bytes = worker->coarsest_sample_bytes = 0;
    worker->program_break = 0;
    worker->gate = 0;
    worker->code_epoch++;
    worker->leader_exited = false;
    worker->seen_from_start = true;
    worker->has_pools = false;
    worker->has_records = false;
    announce(task, worker, old_thread_id == task->pid ? EVENT_EXEC : EVENT_EXEC_FROM_THREAD, 0);
    return 0;
}

static void on_last_thread_exit(struct task_struct *task, const struct worker_state *worker)
{
    struct worker_state last = *worker;
    __u32 pid = last.pid;

    /* Several threads can each find that none is left. The one that deletes reports. */
    if (bpf_map_delete_elem(&workers, &pid) != 0)
        return;
    bool by_group = task->signal->flags & SIGNAL_GROUP_EXIT;
    int status = by_group ? task->signal->group_exit_code : task->exit_code;

    if (status == SIGKILL && is_oom_victim(task))
        announce(task, &last, EVENT_OOM_EXIT, task->signal->maxrss);
    else
        announce(task, &last, EVENT_EXIT, status);
}

/* Probes hang on one thread, at first the leader, and must move when it exits alone. */
static void on_early_thread_exit(struct task_struct *task, struct worker_state *worker)
{
    if (task->signal->flags & SIGNAL_GROUP_EXIT)
        return;
    if (task->pid == task->tgid)
        worker->leader_exited = true;
    if (worker->leader_exited)
        announce(task, worker, EVENT_THREAD_EXIT, visible_thread_id(task));
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
    /* Whether or not it still has a worker: a sibling may have reported the exit already. */
    thread_forget(task->pid);
    struct worker_state *worker = worker_of(task);
    if (!worker)
        return 0;

    if (task->signal->live.counter == 0)
        on_last_thread_exit(task, worker);
    else
        on_early_thread_exit(task, worker);
    return 0;
}

/* New code may lie where the layout shows an unloaded library: mark where not to trust it. */
static void note_new_code(struct worker_state *worker, const struct layout_ref *layout, __u64 start,
                          __u64 end)
{
    bool layout_is_current = layout && layout->code_epoch == worker->code_epoch;

    if (layout_is_current || start < worker->new_code_start || worker->new_code_end == 0)
        worker->new_code_start = start;
    if (layout_is_current || end > worker->new_code_end)
        worker->new_code_end = end;
    __sync_fetch_and_add(&worker->code_epoch, 1);
}

static __always_inline void on_code_mapped(struct pt_regs *regs, struct task_struct *task,
                                           struct worker_state *worker, long result)
{
    /* A JIT compiler maps code all the time, and it matters only if that replaces a file's. */
    const struct layout_ref *layout = bpf_map_lookup_elem(&layouts, &worker->space);
    __u64 end = result + regs_argument(regs, 2);
    if ((regs_mmap_flags(regs) & MAP_ANONYMOUS) && !layout_find_region(layout, result, end))
        return;

    note_new_code(worker, layout, result, end);
    announce(task, worker, EVENT_CODE_MAPPED, 0);
}

#define MEMORY_SYSCALLS                                                                 \
    (1 << SYSCALL_MMAP | 1 << SYSCALL_MUNMAP | 1 << SYSCALL_BRK | 1 << SYSCALL_MREMAP | \
     1 << SYSCALL_MADVISE)

SEC("tp_btf/sys_exit")
int BPF_PROG(on_syscall_exit, struct pt_regs *regs, long result)
{
    __u64 number = regs_syscall_number(regs);
    if (number > SYSCALL_MADVISE || !(MEMORY_SYSCALLS >> number & 1) ||
        (__u64)result >= (__u64)-MAX_ERRNO)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct worker_state *worker = worker_of(task);
    if (!worker || is_in_32_bit_syscall(task))
        return 0;
    struct memory_call call = {.number = number,
                               .result = result,
                               .address = regs_argument(regs, 1),
                               .size = regs_argument(regs, 2),
                               .third = regs_argument(regs, 3),
                               .flags = regs_mmap_flags(regs)};

    if (number == SYSCALL_MMAP && call.third & PROT_EXEC)
        on_code_mapped(regs, task, worker, result);
    else if (number == SYSCALL_MUNMAP && worker->has_pools)
        recorder_note_release(worker, call.address, call.size);
    memory_note_call(worker, &call);
    return 0;
}

/* Attached to nothing. User space runs it, since its own update would overwrite the counters. */
SEC("raw_tp")
int steer_worker(struct steering *steering)
{
    __u32 pid = steering->pid;
    struct worker_state *worker = bpf_map_lookup_elem(&workers, &pid);
    if (!worker)
        return 0;

    if (steering->renews_heap) {
        worker->heap_space = new_space();
        worker->sample_bytes = worker->coarsest_sample_bytes = 0;
    }
    worker->heap_phase = steering->heap_phase;
    worker->gate = steering->gate;
    if (steering->forgets_pools) {
        worker->seen_from_start = false;
        worker->has_pools = false;
    }
    return 0;
}
