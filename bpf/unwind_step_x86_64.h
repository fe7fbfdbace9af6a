/*
 * One step up a native x86-64 stack. It compiles as BPF and as host code,
 * where it is unit-tested; the includer supplies read_target_word().
 */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

#define RETURN_ADDRESS_SIZE 8

/* Offsets in the ucontext that the kernel leaves at the stack pointer of a signal's return stub. */
#define SIGNAL_CONTEXT_FP 120
#define SIGNAL_CONTEXT_SP 160
#define SIGNAL_CONTEXT_PC 168

enum fp_state {
    FP_HOLDS_VALUE,
    FP_HOLDS_ADDRESS, /* most frames never need it, so it is read only when one does */
    FP_HOLDS_NOTHING,
};

struct unwind_cursor {
    __u64 pc; /* inside the instruction that is executing: for a caller, its call */
    __u64 sp;
    __u64 fp;
    __u64 fp_state;
};

static bool read_target_word(__u64 address, __u64 *word);

static inline bool cursor_load_fp(struct unwind_cursor *cursor)
{
    if (cursor->fp_state == FP_HOLDS_ADDRESS)
        cursor->fp_state =
            read_target_word(cursor->fp, &cursor->fp) ? FP_HOLDS_VALUE : FP_HOLDS_NOTHING;
    return cursor->fp_state == FP_HOLDS_VALUE;
}

static inline bool cursor_find_cfa(struct unwind_cursor *cursor, const struct unwind_rule *rule,
                                   __u64 *cfa)
{
    if (rule->cfa == CFA_SP_PLUS) {
        *cfa = cursor->sp + (__s64)rule->cfa_offset;
        return true;
    }
    if (!cursor_load_fp(cursor))
        return false;
    *cfa = cursor->fp + (__s64)rule->cfa_offset;
    return rule->cfa == CFA_FP_PLUS || read_target_word(*cfa, cfa);
}

static inline void cursor_restore_fp(struct unwind_cursor *cursor, const struct unwind_rule *rule,
                                     __u64 cfa)
{
    if (rule->fp == FP_UNCHANGED)
        return;
    if (rule->fp == FP_AT_CFA_PLUS) {
        cursor->fp = cfa + (__s64)rule->fp_offset;
        cursor->fp_state = FP_HOLDS_ADDRESS;
    } else if (rule->fp == FP_AT_FP_PLUS && cursor_load_fp(cursor)) {
        cursor->fp += (__s64)rule->fp_offset;
        cursor->fp_state = FP_HOLDS_ADDRESS;
    } else {
        cursor->fp_state = FP_HOLDS_NOTHING;
    }
}

static inline enum stack_ending cursor_leave_signal_frame(struct unwind_cursor *cursor)
{
    __u64 context = cursor->sp;

    cursor->fp = context + SIGNAL_CONTEXT_FP;
    cursor->fp_state = FP_HOLDS_ADDRESS;
    if (!read_target_word(context + SIGNAL_CONTEXT_PC, &cursor->pc) ||
        !read_target_word(context + SIGNAL_CONTEXT_SP, &cursor->sp))
        return ENDING_UNREADABLE;
    return ENDING_NOT_YET;
}

/* Moves `cursor` to the caller and returns ENDING_NOT_YET, or says why the stack ends here. */
static inline enum stack_ending cursor_step(struct unwind_cursor *cursor,
                                            const struct unwind_rule *rule)
{
    __u64 cfa = 0;
    __u64 return_address = 0;

    switch (rule->cfa) {
    case CFA_NO_RULE:
        return ENDING_NO_RULE;
    case CFA_UNSUPPORTED:
        return ENDING_UNSUPPORTED_RULE;
    case CFA_OUTERMOST:
        return ENDING_COMPLETE;
    case CFA_SIGNAL_FRAME:
        return cursor_leave_signal_frame(cursor);
    default:
        break;
    }
    if (!cursor_find_cfa(cursor, rule, &cfa) ||
        !read_target_word(cfa - RETURN_ADDRESS_SIZE, &return_address))
        return ENDING_UNREADABLE;
    if (return_address == 0)
        return ENDING_COMPLETE;
    cursor_restore_fp(cursor, rule, cfa);
    cursor->sp = cfa;
    cursor->pc = return_address - 1;
    return ENDING_NOT_YET;
}
