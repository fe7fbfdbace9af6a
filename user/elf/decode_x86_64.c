#include "user/elf/decode.h"

#include "user/elf/decoder_x86_64.h"

enum { OPERAND_SIZE_PREFIX = 0x66, ONE_BYTE_NOP = 0x90 };

static bool is_jump_through_slot(const struct decoder *decoder, uint64_t *slot)
{
    const cs_x86_op *operand = only_operand(decoder, X86_OP_MEM);

    if (!operand || !is_in_group(decoder, CS_GRP_JUMP) || operand->mem.base != X86_REG_RIP)
        return false;
    *slot = decoder->rest.address + (uint64_t)operand->mem.disp;
    return true;
}

/*
 * Follows branch_setup_xol_ops() and push_setup_xol_ops() in the
 * kernel's arch/x86/kernel/uprobes.c.
 */
static bool is_emulated(const struct decoder *decoder)
{
    const cs_insn *instruction = decoder->instruction;

    if (instruction->bytes[0] == OPERAND_SIZE_PREFIX)
        return false;
    switch (instruction->id) {
    case X86_INS_PUSH:
        return only_operand(decoder, X86_OP_REG);
    case X86_INS_CALL:
        return only_operand(decoder, X86_OP_IMM);
    case X86_INS_JRCXZ:
    case X86_INS_JECXZ:
        return false;
    default:
        return instruction->bytes[0] == ONE_BYTE_NOP ||
               (is_in_group(decoder, CS_GRP_JUMP) && only_operand(decoder, X86_OP_IMM));
    }
}

static bool is_needed(uint16_t written, struct probe_needs needs)
{
    int row = register_row(written);

    return row != NO_ROW && row <= LAST_ARGUMENT_ROW && (needs.arguments | needs.frame) >> row & 1;
}

/* Only plain instructions, since Capstone's list of written registers has gaps for exotic ones. */
static bool is_plain(unsigned instruction)
{
    static const unsigned PLAIN[] = {
        X86_INS_ENDBR64, X86_INS_NOP,  X86_INS_MOV, X86_INS_MOVABS, X86_INS_MOVZX,
        X86_INS_LEA,     X86_INS_TEST, X86_INS_CMP, X86_INS_ADD,    X86_INS_SUB,
        X86_INS_AND,     X86_INS_OR,   X86_INS_XOR, X86_INS_SHL,    X86_INS_SHR,
    };

    for (size_t i = 0; i < ARRAY_SIZE(PLAIN); i++) {
        if (PLAIN[i] == instruction)
            return true;
    }
    return false;
}

static bool can_pass(const struct decoder *decoder, struct probe_needs needs)
{
    cs_regs read;
    cs_regs written;
    uint8_t read_count;
    uint8_t written_count;

    if (!is_plain(decoder->instruction->id) ||
        cs_regs_access(decoder->capstone, decoder->instruction, read, &read_count, written,
                       &written_count) != CS_ERR_OK)
        return false;
    for (uint8_t i = 0; i < written_count; i++) {
        if (is_needed(written[i], needs))
            return false;
    }
    return true;
}

/* True as well for a computed jump or undecodable code, which might. */
static bool may_jump_into(const struct code *function, uint64_t last)
{
    AUTO_DECODER struct decoder decoder = decoder_open(function);

    while (decoder_next(&decoder)) {
        uint64_t target;

        if (is_direct_jump(&decoder, &target)) {
            if (target > function->address && target <= last)
                return true;
        } else if (is_in_group(&decoder, CS_GRP_JUMP) && !is_jump_through_slot(&decoder, &target)) {
            return true;
        }
    }
    return decoder.rest.size > 0;
}

uint64_t decode_cheapest_entry(const struct code *function, struct probe_needs needs)
{
    AUTO_DECODER struct decoder decoder = decoder_open(function);

    while (decoder_next(&decoder)) {
        uint64_t here = decoder.instruction->address;

        if (is_emulated(&decoder))
            return here == function->address || may_jump_into(function, here) ? function->address
                                                                              : here;
        if (!can_pass(&decoder, needs))
            break;
    }
    return function->address;
}

bool decode_is_emulated(const struct code *code)
{
    AUTO_DECODER struct decoder decoder = decoder_open(code);

    return decoder_next(&decoder) && is_emulated(&decoder);
}

bool decode_exits(const struct code *function, struct function_exits *exits)
{
    AUTO_DECODER struct decoder decoder = decoder_open(function);

    while (decoder_next(&decoder)) {
        struct jump jump = {.from = decoder.instruction->address};

        if (decoder.instruction->id == X86_INS_RET)
            vec_push(&exits->returns, jump.from);
        if (!is_in_group(&decoder, CS_GRP_JUMP) ||
            (is_direct_jump(&decoder, &jump.target) &&
             jump.target - function->address < function->size))
            continue;
        is_jump_through_slot(&decoder, &jump.slot);
        vec_push(&exits->jumps, jump);
    }
    return decoder.rest.size == 0;
}

bool decode_stub(const struct code *code, uint64_t *slot)
{
    AUTO_DECODER struct decoder decoder = decoder_open(code);

    while (decoder_next(&decoder)) {
        if (decoder.instruction->id != X86_INS_ENDBR64)
            return is_jump_through_slot(&decoder, slot);
    }
    return false;
}
