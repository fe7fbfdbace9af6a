/* What the allocator's own probes and the gate's have in common. */
#pragma once

#include "bpf/ledger.h"
#include "bpf/recorder.h"

/*
 * Whether a C allocator call is still running further up this stack. A call
 * whose return was never seen must not hide later ones, so this looks for the
 * kernel's trampoline in place of its return address.
 */
static inline bool is_nested(const struct thread_state *thread, __u64 sp)
{
    return sp <= thread->plain.sp && is_return_probed(thread->plain.sp);
}

static inline struct block_key heap_key(const struct worker_state *worker, __u64 address)
{
    return (struct block_key){
        .address = address, .space = worker->heap_space, .domain = LEDGER_HEAP};
}

/* `block` is what the ledger had for the address; its weight is 0 if that was nothing. */
static inline void settle_free(struct worker_state *worker, __u64 address,
                               const struct block *block)
{
    if (block->weight != 0)
        ledger_release(block);
    else
        worker_count(worker, COUNT_UNKNOWN_FREES);
    /*
     * An unknown block may be a buffer from before the attach; a large
     * one, an arena made ahead of use.
     */
    if (worker->has_pools &&
        (block->is_pool_buffer || block->weight == 0 || block->size >= LARGE_BLOCK_BYTES))
        recorder_note_release(worker, address, block->size);
}

/* Settles a call that never reported back, as after a longjmp: its old block is presumed live. */
static inline void abandon(struct worker_state *worker, struct pending_call *call)
{
    if (call->old_block.weight != 0 && call->old_key.space == worker->heap_space)
        ledger_put_back(worker, &call->old_key, &call->old_block);
    call->old_block.weight = 0;
}
