/* A second opinion on an unwind rule, from libdw's reading of the same instructions. */
#pragma once

#include "bpf/abi/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RETURN_ADDRESS = 16 };
enum { RETURN_ADDRESS_OFFSET = -8 };

enum saved_place {
    SAVED_UNDEFINED,
    SAVED_UNCHANGED,
    SAVED_AT_CFA_PLUS,
    SAVED_AT_RBP_PLUS,
    SAVED_ELSEWHERE,
};

static inline enum saved_place where_saved(Dwarf_Frame *frame, int dwarf_register, int64_t *offset)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;

    *offset = 0;
    if (dwarf_frame_register(frame, dwarf_register, storage, &ops, &count) != 0)
        return SAVED_ELSEWHERE;
    if (count == 0)
        return ops ? SAVED_UNDEFINED : SAVED_UNCHANGED;
    /* libdw opens each expression with the CFA, even one that goes on to ignore it. */
    if (count > 2 || ops[0].atom != DW_OP_call_frame_cfa)
        return SAVED_ELSEWHERE;
    if (count == 1)
        return SAVED_AT_CFA_PLUS;

    *offset = (int64_t)ops[1].number;
    if (ops[1].atom == DW_OP_plus_uconst)
        return SAVED_AT_CFA_PLUS;
    return ops[1].atom == DW_OP_breg0 + DWARF_RBP ? SAVED_AT_RBP_PLUS : SAVED_ELSEWHERE;
}

static inline enum cfa_rule read_cfa_rule(Dwarf_Frame *frame, int64_t *offset)
{
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_cfa(frame, &ops, &count) != 0)
        return CFA_UNSUPPORTED;
    if (count == 2 && ops[0].atom == DW_OP_breg0 + DWARF_RBP && ops[1].atom == DW_OP_deref) {
        *offset = (int64_t)ops[0].number;
        return CFA_AT_FP_PLUS;
    }
    if (count != 1 || ops[0].atom != DW_OP_bregx)
        return CFA_UNSUPPORTED;

    *offset = (int64_t)ops[0].number2;
    if (ops[0].number == DWARF_RSP)
        return CFA_SP_PLUS;
    return ops[0].number == DWARF_RBP ? CFA_FP_PLUS : CFA_UNSUPPORTED;
}

static inline void read_fp_rule(Dwarf_Frame *frame, struct unwind_rule *rule)
{
    static const enum fp_rule RULES[] = {
        [SAVED_UNDEFINED] = FP_LOST,          [SAVED_UNCHANGED] = FP_UNCHANGED,
        [SAVED_AT_CFA_PLUS] = FP_AT_CFA_PLUS, [SAVED_AT_RBP_PLUS] = FP_AT_FP_PLUS,
        [SAVED_ELSEWHERE] = FP_LOST,
    };
    int64_t offset;
    enum saved_place place = where_saved(frame, DWARF_RBP, &offset);

    rule->fp_offset = (int16_t)offset;
    rule->fp = rule->fp_offset == offset ? RULES[place] : FP_LOST;
    if (rule->fp == FP_LOST)
        rule->fp_offset = 0;
}

static inline struct unwind_rule rule_by_libdw(Dwarf_Frame *frame, bool is_signal_frame)
{
    if (is_signal_frame)
        return (struct unwind_rule){.cfa = CFA_SIGNAL_FRAME};

    int64_t return_offset;
    enum saved_place return_place = where_saved(frame, DWARF_RETURN_ADDRESS, &return_offset);
    if (return_place == SAVED_UNDEFINED)
        return (struct unwind_rule){.cfa = CFA_OUTERMOST};

    int64_t cfa_offset = 0;
    enum cfa_rule cfa = read_cfa_rule(frame, &cfa_offset);
    if (cfa == CFA_UNSUPPORTED || cfa_offset != (int32_t)cfa_offset ||
        return_place != SAVED_AT_CFA_PLUS || return_offset != RETURN_ADDRESS_OFFSET)
        return (struct unwind_rule){.cfa = CFA_UNSUPPORTED};

    struct unwind_rule rule = {.cfa = cfa, .cfa_offset = (int32_t)cfa_offset};
    read_fp_rule(frame, &rule);
    return rule;
}
