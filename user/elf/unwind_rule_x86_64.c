/* Recognises the DWARF rules that x86-64 compilers emit. */
#include "user/elf/arch_x86_64.h"
#include "user/elf/unwind_rows.h"

enum { RETURN_ADDRESS_OFFSET = -8 };

static enum cfa_rule cfa_rule_of(const struct cfi_location *cfa)
{
    if ((int64_t)cfa->offset != (int32_t)cfa->offset)
        return CFA_UNSUPPORTED;
    if (cfa->place == CFI_REGISTER_PLUS && cfa->base == ARCH_DWARF_STACK_POINTER)
        return CFA_SP_PLUS;
    if (cfa->base != ARCH_DWARF_FRAME_POINTER)
        return CFA_UNSUPPORTED;
    if (cfa->place == CFI_REGISTER_PLUS)
        return CFA_FP_PLUS;
    return cfa->place == CFI_AT_REGISTER_PLUS ? CFA_AT_FP_PLUS : CFA_UNSUPPORTED;
}

static enum fp_rule fp_rule_of(const struct cfi_location *saved)
{
    if (saved->place == CFI_UNCHANGED)
        return FP_UNCHANGED;
    if ((int64_t)saved->offset != (int16_t)saved->offset)
        return FP_LOST;
    if (saved->place == CFI_AT_REGISTER_PLUS && saved->base == ARCH_DWARF_FRAME_POINTER)
        return FP_AT_FP_PLUS;
    return saved->place == CFI_AT_CFA_PLUS ? FP_AT_CFA_PLUS : FP_LOST;
}

struct unwind_rule unwind_rule_from_cfi(const struct cfi_row *row, bool is_signal_frame)
{
    enum cfa_rule cfa = cfa_rule_of(&row->cfa);
    enum fp_rule fp = fp_rule_of(&row->frame_pointer);

    if (is_signal_frame)
        return (struct unwind_rule){.cfa = CFA_SIGNAL_FRAME};
    if (row->return_address.place == CFI_UNDEFINED)
        return (struct unwind_rule){.cfa = CFA_OUTERMOST};
    if (cfa == CFA_UNSUPPORTED || row->return_address.place != CFI_AT_CFA_PLUS ||
        (int64_t)row->return_address.offset != RETURN_ADDRESS_OFFSET)
        return (struct unwind_rule){.cfa = CFA_UNSUPPORTED};
    return (struct unwind_rule){
        .cfa_offset = (int32_t)row->cfa.offset,
        .fp_offset = (int16_t)(fp == FP_LOST ? 0 : row->frame_pointer.offset),
        .cfa = cfa,
        .fp = fp,
    };
}
