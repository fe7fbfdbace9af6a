// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Records the system calls that change a worker's address space. */
#include "bpf/memory.h"

#include "bpf/abi/gate.h"
#include "bpf/memory_records.h"
#include "bpf/page_sampling.h"

static __u64 page_rounded(__u64 bytes)
{
    return (bytes + (1 << PAGE_BITS) - 1) >> PAGE_BITS << PAGE_BITS;
}

/* Whether a new mapping gets a stack. If so, sets the record's level. */
static __always_inline bool takes_turn(struct worker_state *worker, struct memory_record *record)
{
    struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
    __u64 caller = 0;

    if (!worker_globals.paces_mappings)
        return true;
    read_target_word(regs_sp(regs), &caller);
    __u64 *pacer = &worker->pacers[PACER_MAPPINGS + (page_hash(caller, 0) >> 63)];
    __u64 now = bpf_ktime_get_ns();

    record->level = pacer_level(*pacer, now);
    if (bpf_get_prandom_u32() & ((1U << record->level) - 1))
        return false;
    *pacer = pacer_after_sample(*pacer, now, MAPPING_SAMPLES_PER_SECOND);
    return true;
}

static __always_inline bool is_beneath_gate(const struct worker_state *worker)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 slot = address_hash(thread_pointer(task), GATE_THREAD_BITS);
    __u64 outer_frame = 0;

    if (worker->gate != 0)
        read_target_word(worker->gate + GATE_THREADS_AT + slot * GATE_THREAD_BYTES, &outer_frame);
    return gate_is_beneath(outer_frame, regs_sp((struct pt_regs *)bpf_task_pt_regs(task)));
}

static __always_inline void send_new_memory(struct worker_state *worker,
                                            struct memory_record *record)
{
    struct thread_state *thread = thread_of(bpf_get_current_task_btf(), worker);

    if ((thread && thread->plain.sp != 0 && is_return_probed(thread->plain.sp)) ||
        is_beneath_gate(worker))
        record->flags |= MEMORY_IS_ALLOCATORS;
    if (thread && !(record->flags & MEMORY_IS_ALLOCATORS) && takes_turn(worker, record))
        memory_send_with_stack(worker, thread, record);
    else
        memory_send(worker, record, sizeof(*record));
}

/* A file's private mapping is page cache until it is written to, and the pages ledger sees that. */
static void read_mmap(const struct memory_call *call, struct memory_record *record)
{
    record->address = call->result;
    record->kind = call->flags & (MAP_ANONYMOUS | MAP_SHARED) && !(call->flags & GATE_MAP_MARK)
                       ? MEMORY_MAP
                       : MEMORY_UNMAP;
    if (call->flags & MAP_SHARED)
        record->flags |= MEMORY_IS_SHARED;
    else if (call->flags & (MAP_POPULATE | MAP_LOCKED))
        record->flags |= MEMORY_IS_POPULATED;
}

static void read_mremap(const struct memory_call *call, struct memory_record *record)
{
    *record = (struct memory_record){.kind = MEMORY_REMAP,
                                     .address = call->result,
                                     .size = page_rounded(call->third),
                                     .old_address = record->address,
                                     .old_size = record->size};
}

static void read_brk(struct worker_state *worker, const struct memory_call *call,
                     struct memory_record *record)
{
    __u64 before = page_rounded(worker->program_break ? worker->program_break : call->result);
    __u64 after = page_rounded(call->result);

    worker->program_break = call->result;
    record->kind = after > before ? MEMORY_MAP : MEMORY_UNMAP;
    record->flags = MEMORY_IS_BREAK;
    record->address = after > before ? before : after;
    record->size = after > before ? after - before : before - after;
}

/* Not MADV_FREE: those pages stay resident until the kernel needs them. */
static bool discards_pages(__u64 advice)
{
    return advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED || advice == MADV_REMOVE;
}

__noinline int memory_note_call(struct worker_state *worker, const struct memory_call *call)
{
    if (!worker || !call)
        return 0;
    __u64 start = bpf_ktime_get_ns();
    struct memory_record record = {
        .kind = MEMORY_UNMAP, .address = call->address, .size = page_rounded(call->size)};

    if (call->number == SYSCALL_MMAP)
        read_mmap(call, &record);
    else if (call->number == SYSCALL_MREMAP)
        read_mremap(call, &record);
    else if (call->number == SYSCALL_BRK)
        read_brk(worker, call, &record);
    else if (call->number == SYSCALL_MADVISE)
        record.kind = MEMORY_DISCARD;
    if (!worker_globals.is_armed || record.size == 0 ||
        (record.kind == MEMORY_DISCARD && !discards_pages((__u32)call->third)))
        return 0;

    if (record.kind == MEMORY_MAP || record.kind == MEMORY_REMAP)
        send_new_memory(worker, &record);
    else
        memory_send(worker, &record, sizeof(record));
    worker_charge(worker, COST_MEMORY, start, 0);
    return 0;
}
