// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Pairs each allocator call with its result. Stacks are taken at the return,
 * where the registers are the caller's again and a failed call needs none.
 */
#include "vmlinux.h"

#include "bpf/abi/call.h"
#include "bpf/arch_x86_64.h"
#include "bpf/gate.h"
#include "bpf/heap.h"
#include "bpf/workers.h"

#include <bpf/bpf_helpers.h>

/*
 * glibc keeps a chunk's size, with three flag bits, just before
 * it. The chunk includes that header.
 */
static __u64 size_in_glibc_header(__u64 address)
{
    const __u64 header_size = 2 * sizeof(__u64);
    __u64 word = 0;

    read_target_word(address - sizeof(word), &word);
    word &= ~7ULL;
    return word > header_size ? word - header_size : 0;
}

static __always_inline void on_free(struct pt_regs *regs, struct worker_state *worker,
                                    struct thread_state *thread, struct call_shape shape)
{
    __u64 address = regs_argument(regs, shape.block_arg);
    struct block_key key = heap_key(worker, address);
    struct block block = {};
    bool is_known = ledger_take(&key, &block);

    if (!is_known && shape.is_glibc && worker->has_pools)
        block.size = size_in_glibc_header(address);
    /* A repeated address is one free seen twice, as when operator delete goes on to free. */
    if (is_known || (address != thread->last_freed && !is_nested(thread, regs_sp(regs))))
        settle_free(worker, address, &block);
    thread->last_freed = address;
}

static __u64 requested_size(const struct pt_regs *regs, struct call_shape shape)
{
    __u64 size = regs_argument(regs, shape.size_arg);
    if (shape.count_arg == 0)
        return size;

    __u64 count = regs_argument(regs, shape.count_arg);
    __u64 most = count ? ~0ULL / count : ~0ULL;
    barrier_var(most); /* else the compiler wants a 128-bit product, which BPF lacks */
    return size > most ? ~0ULL : size * count;
}

static __always_inline void on_allocate(struct pt_regs *regs, struct worker_state *worker,
                                        struct pending_call *call, struct call_shape shape)
{
    abandon(worker, call);
    call->sp = regs_sp(regs);
    call->action = shape.action;
    call->size = requested_size(regs, shape);
    call->out = regs_argument(regs, shape.out_arg);
    call->old_key = heap_key(worker, regs_argument(regs, shape.block_arg));
    if (shape.action == CALL_ALLOCATE_OR_THROW)
        read_target_word(call->sp, &call->return_address);

    /* Now, not at the return: by then another thread may have been given the old address. */
    if (call->old_key.address != 0 && !ledger_take(&call->old_key, &call->old_block))
        call->old_block = (struct block){};
}

/* When recording stops, a realloc may be under way whose old block its site still counts. */
static void give_up(const struct worker_state *worker, struct pending_call *call)
{
    if (call->old_block.weight != 0 && call->old_key.space == worker->heap_space)
        ledger_release(&call->old_block);
    call->old_block.weight = 0;
    call->sp = 0;
}

static __always_inline void on_entry(struct pt_regs *regs, struct worker_state *worker,
                                     struct call_shape shape)
{
    __u64 block = regs_argument(regs, shape.block_arg);
    bool only_frees = shape.action == CALL_FREE || worker->heap_phase == HEAP_FREES_ONLY;
    if (worker->heap_phase == HEAP_IGNORED || (only_frees && block == 0))
        return;
    struct thread_state *thread = thread_of(bpf_get_current_task_btf(), worker);
    if (!thread)
        return;

    if (worker->heap_phase == HEAP_FREES_ONLY)
        give_up(worker, &thread->plain);
    /*
     * A throwing call hides nothing beneath it, since it may never return. If it
     * does, its record replaces the one that an inner call made for the same block.
     */
    if (only_frees)
        on_free(regs, worker, thread, shape);
    else if (is_nested(thread, regs_sp(regs)))
        return;
    else if (shape.action == CALL_ALLOCATE_OR_THROW)
        on_allocate(regs, worker, &thread->throwing, shape);
    else
        on_allocate(regs, worker, &thread->plain, shape);
}

/* The block that a finished call yields, or 0. */
static __u64 resulting_block(struct worker_state *worker, const struct pending_call *call,
                             __u64 result)
{
    __u64 address = 0;

    if (call->action == CALL_RESIZE_IN_PLACE)
        return result >= call->size ? call->old_key.address : 0;
    if (call->out == 0)
        return result;
    if ((__u32)result == 0 && !read_target_word(call->out, &address))
        worker_count(worker, COUNT_CALLS_UNREADABLE);
    return address;
}

static __always_inline void enter_result(struct pt_regs *regs, struct worker_state *worker,
                                         struct thread_state *thread, struct pending_call *call)
{
    struct block_key key = heap_key(worker, resulting_block(worker, call, regs_result(regs)));

    thread->walk.cursor = (struct unwind_cursor){
        .pc = call->return_address - 1, .sp = call->sp + RETURN_ADDRESS_SIZE, .fp = regs_fp(regs)};

    /* No block for no bytes is not a failure: that is how realloc(p, 0) frees. */
    if (key.address == 0 && call->size != 0) {
        if (call->action != CALL_RESIZE_IN_PLACE)
            worker_count(worker, COUNT_FAILED_ALLOCATIONS);
        abandon(worker, call);
        return;
    }
    if (call->old_key.address != 0)
        settle_free(worker, call->old_key.address, &call->old_block);
    call->old_block.weight = 0;
    if (key.address == 0)
        return;
    ledger_record(worker, &key, call->size, WEIGHT_ONE, &thread->walk);
    thread->last_recorded = key.address;
    if (thread->may_have_open_calls)
        recorder_note_allocation(worker, thread, call, key.address);
}

static __always_inline void finish(struct pt_regs *regs, struct worker_state *worker,
                                   struct thread_state *thread, struct pending_call *call)
{
    if (worker->heap_phase == HEAP_RECORDING && call->old_key.space == worker->heap_space)
        enter_result(regs, worker, thread, call);
    give_up(worker, call);
}

/* A `ret` can be shared with other functions, or belong to a call whose entry threw earlier. */
static bool is_returning_here(const struct pending_call *call, __u64 sp)
{
    __u64 return_address = 0;

    return call->sp == sp && read_target_word(sp, &return_address) &&
           return_address == call->return_address;
}

static __always_inline void on_return(struct pt_regs *regs, struct worker_state *worker,
                                      enum return_site site)
{
    struct thread_state *thread = thread_of(bpf_get_current_task_btf(), worker);
    if (!thread)
        return;

    if (site == RETURN_BY_RET_INSTRUCTION) {
        if (is_returning_here(&thread->throwing, regs_sp(regs)))
            finish(regs, worker, thread, &thread->throwing);
    } else if (thread->plain.sp + RETURN_ADDRESS_SIZE == regs_sp(regs)) {
        thread->plain.return_address = regs_pc(regs);
        finish(regs, worker, thread, &thread->plain);
    }
}

#define TIMED_SHARE_BITS 3

/* The clock is 4% of a call's cost, so a hash of the total picks one call in eight to time. */
static bool is_timed(const struct worker_state *worker)
{
    return address_hash(worker->cost_ns[COST_HEAP], TIMED_SHARE_BITS) == 0;
}

static void charge_heap(struct worker_state *worker, __u64 start, __u64 trap_ns)
{
    __u64 program_ns = start == 0 ? 1 : time_since(start) << TIMED_SHARE_BITS;

    __sync_fetch_and_add(&worker->cost_ns[COST_HEAP], trap_ns + program_ns);
}

static __always_inline int on_probe(struct pt_regs *regs, bool is_entry)
{
    struct worker_state *worker = worker_of(bpf_get_current_task_btf());
    if (!worker)
        return 0;
    __u64 cookie = bpf_get_attach_cookie(regs);
    struct call_shape shape = (union call_cookie){.bits = cookie}.shape;
    if (is_entry ? shape.action == CALL_GATE_RELEASE : cookie == RETURN_BY_GATE) {
        on_gate_probe(regs, worker, is_entry);
        return 0;
    }
    __u64 start = is_timed(worker) ? bpf_ktime_get_ns() : 0;
    bool is_uretprobe = !is_entry && cookie == RETURN_BY_URETPROBE;

    if (is_entry)
        on_entry(regs, worker, shape);
    else
        on_return(regs, worker, (__u32)cookie);
    charge_heap(worker, start, is_uretprobe ? worker_globals.return_ns : trap_cost(cookie));
    return 0;
}

/* A program is loaded for one way of attaching, so each comes twice. */

SEC("uprobe")
int heap_entry_multi(struct pt_regs *regs)
{
    return on_probe(regs, true);
}

SEC("uprobe")
int heap_return_multi(struct pt_regs *regs)
{
    return on_probe(regs, false);
}

SEC("uprobe")
int heap_entry_perf(struct pt_regs *regs)
{
    return on_probe(regs, true);
}

SEC("uprobe")
int heap_return_perf(struct pt_regs *regs)
{
    return on_probe(regs, false);
}
