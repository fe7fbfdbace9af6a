/* Books what the gate reports: sampled blocks with their weights, and their frees. */
#pragma once

#include "bpf/abi/gate.h"
#include "bpf/arch_x86_64.h"
#include "bpf/heap.h"

/* Returns the block's size, or 0. */
static __always_inline __u64 on_gate_release(struct pt_regs *regs, struct worker_state *worker,
                                             struct thread_state *thread)
{
    struct block_key key = heap_key(worker, regs_argument(regs, 1));
    __u32 step = regs_argument(regs, 2);
    struct block block = {};
    struct pending_call *call = &thread->gated;

    if (step == GATE_KEPT || step == GATE_MOVING)
        abandon(worker, call);
    if (step == GATE_MOVED && call->old_key.space == key.space)
        block = call->old_block;
    if (step == GATE_MOVED)
        call->old_block.weight = 0;
    if ((step == GATE_FREED || step == GATE_MOVING) && !ledger_take(&key, &block))
        return 0;
    if (step == GATE_MOVING) {
        call->old_key = key;
        call->old_block = block;
    } else if (block.weight != 0) {
        settle_free(worker, key.address, &block);
    }
    return block.size;
}

/* The arguments are those of gate_sampled(). */
static __always_inline void on_gate_sample(struct pt_regs *regs, struct worker_state *worker,
                                           struct thread_state *thread)
{
    struct arguments arguments = regs_arguments(regs);
    struct block_key key = heap_key(worker, arguments.registers[0]);
    __u64 weight = arguments.registers[2];
    __u64 frame = arguments.registers[3];
    struct pending_call *call = &thread->gated;
    __u64 caller_fp = 0;

    /* Beside an allocator that has uprobes, one block may come by both ways. */
    if (worker->heap_phase != HEAP_RECORDING || is_nested(thread, regs_sp(regs)) ||
        (key.address == thread->last_recorded && key.space == thread->plain.old_key.space))
        return;
    worker->sample_bytes = arguments.registers[4];
    if (worker->sample_bytes > worker->coarsest_sample_bytes)
        worker->coarsest_sample_bytes = worker->sample_bytes;
    if (key.address == 0) {
        worker_count(worker, COUNT_FAILED_ALLOCATIONS);
        return;
    }
    call->size = arguments.registers[1];
    call->sp = frame + sizeof(__u64);
    read_target_word(frame, &caller_fp);
    read_return_address(call->sp, &call->return_address);
    thread->walk.cursor = (struct unwind_cursor){
        .pc = call->return_address - 1, .sp = call->sp + RETURN_ADDRESS_SIZE, .fp = caller_fp};
    ledger_record(worker, &key, call->size, weight, &thread->walk);
    if (thread->may_have_open_calls)
        recorder_note_allocation(worker, thread, call, key.address);
}

static __always_inline void on_gate_probe(struct pt_regs *regs, struct worker_state *worker,
                                          bool is_release)
{
    __u64 start = bpf_ktime_get_ns();
    __u64 size = regs_argument(regs, 2);
    struct thread_state *thread = thread_of(bpf_get_current_task_btf(), worker);
    if (!thread)
        return;

    if (is_release)
        size = on_gate_release(regs, worker, thread);
    else
        on_gate_sample(regs, worker, thread);
    worker_charge(worker, size < GATE_LARGE_BYTES ? COST_SAMPLES : COST_HEAP, start,
                  worker_globals.emulated_ns);
}
