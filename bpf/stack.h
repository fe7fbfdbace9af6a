/* Captures the current thread's user stack. */
#pragma once

#include "vmlinux.h"

#include "bpf/abi/ledger.h"
#include "bpf/abi/worker.h"
#include "bpf/unwind_step_x86_64.h"

#include <bpf/bpf_helpers.h>

/*
 * All state of a walk. It lives in a map, not on the stack: there the
 * verifier takes its values for unknown, and checks each loop body only once.
 */
struct stack_walk {
    struct unwind_cursor cursor;
    struct layout_ref layout;
    __u64 distrust_start;
    __u64 distrust_end;
    __u64 frame;
    union {
        struct unwind_rule rule;
        __u64 rule_bits;
    };
    struct site_message site;
};

/* Walks from walk->cursor. Fills in the frames, depth, ending and stack hash of walk->site. */
int stack_capture(struct stack_walk *walk, const struct worker_state *worker);

static inline bool read_target_word(__u64 address, __u64 *word)
{
    return bpf_probe_read_user(word, sizeof(*word), (const void *)address) == 0;
}
