/* The ring of mappings and pages, which the two programs that write to it share. */
#pragma once

#include "bpf/abi/memory.h"
#include "bpf/arch_x86_64.h"
#include "bpf/threads.h"

#define MEMORY_RING_BYTES (16 << 20)

/* User space reads it at each look, and is never woken. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, MEMORY_RING_BYTES);
} memory_records SEC(".maps") __weak;

static inline void memory_send(struct worker_state *worker, struct memory_record *record,
                               __u64 size)
{
    record->space = worker->space;
    if (bpf_ringbuf_output(&memory_records, record, size, BPF_RB_NO_WAKEUP) != 0)
        worker_count(worker, COUNT_MEMORY_LOST);
}

/* With the stack at which the thread last entered the kernel. */
static __always_inline void memory_send_with_stack(struct worker_state *worker,
                                                   struct thread_state *thread,
                                                   const struct memory_record *record)
{
    struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
    bool is_in_syscall = (__s64)regs_syscall_number(regs) >= 0;

    thread->walk.cursor = (struct unwind_cursor){
        .pc = regs_pc(regs) - is_in_syscall, .sp = regs_sp(regs), .fp = regs_fp(regs)};
    stack_capture(&thread->walk, worker);
    thread->memory_record = *record;
    thread->memory_record.flags |= MEMORY_HAS_STACK;
    memory_send(worker, &thread->memory_record,
                sizeof(*record) + stack_message_size(&thread->walk));
}
