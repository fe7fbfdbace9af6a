/* Captures the current thread's user stack, Python and JVM frames included. */
#pragma once

#include "vmlinux.h"

#include "bpf/abi/ledger.h"
#include "bpf/abi/worker.h"
#include "bpf/managed.h"

#include <bpf/bpf_helpers.h>

/*
 * All state of a walk. It lives in a map, not on the stack: there the
 * verifier takes its values for unknown, and checks each loop body only once.
 */
struct stack_walk {
    struct site_message site;
    struct unwind_cursor cursor;
    struct layout_ref layout;
    __u64 distrust_start;
    __u64 distrust_end;
    __u64 frame;
    union {
        struct unwind_rule rule;
        __u64 rule_bits;
    };
    __u64 trampoline;
    __u64 is_interrupted; /* the cursor may be at any instruction, not only at a call */
    struct managed_walk managed;
};

/* Walks from walk->cursor. Fills in the frames, depth, ending and stack hash of walk->site. */
int stack_capture(struct stack_walk *walk, const struct worker_state *worker);

/* How much of walk->site is to be sent, bounded in a way that the verifier can follow. */
static __always_inline __u64 stack_message_size(const struct stack_walk *walk)
{
    __u64 depth = walk->site.depth;

    barrier_var(depth);
    return offsetof(struct site_message, frames) +
           (depth < MAX_STACK_DEPTH ? depth : MAX_STACK_DEPTH) * sizeof(__u64);
}

/* What a pending uretprobe puts in place of a return address; 0 if the process never had one. */
static inline __u64 trampoline_address(void)
{
    return bpf_get_current_task_btf()->mm->uprobes_state.xol_area->vaddr;
}

/* Whether the call whose return address lies at `sp` has a uretprobe pending. */
static inline bool is_return_probed(__u64 sp)
{
    __u64 return_address = 0;

    return read_target_word(sp, &return_address) && return_address == trampoline_address();
}

/* Reads the return address at `sp`; the true one, if a uretprobe has replaced it. */
int read_return_address(__u64 sp, __u64 *address);
