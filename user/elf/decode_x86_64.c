#include "user/elf/decode.h"

#include <capstone.h>

enum { OPERAND_SIZE_PREFIX = 0x66, ONE_BYTE_NOP = 0x90 };

/* Steps through code, one instruction at a time. */
struct decoder {
    csh capstone;
    cs_insn *instruction;
    struct code rest;
};

#define AUTO_DECODER CLEANUP(decoder_close)

static struct decoder decoder_open(const struct code *code)
{
    struct decoder decoder = {.rest = *code};

    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.capstone) == CS_ERR_OK) {
        cs_option(decoder.capstone, CS_OPT_DETAIL, CS_OPT_ON);
        decoder.instruction = cs_malloc(decoder.capstone);
    }
    return decoder;
}

static void decoder_close(struct decoder *decoder)
{
    if (decoder->instruction)
        cs_free(decoder->instruction, 1);
    cs_close(&decoder->capstone);
}

static bool decoder_next(struct decoder *decoder)
{
    return decoder->instruction &&
           cs_disasm_iter(decoder->capstone, &decoder->rest.bytes, &decoder->rest.size,
                          &decoder->rest.address, decoder->instruction);
}

static bool is_in_group(const struct decoder *decoder, unsigned group)
{
    return cs_insn_group(decoder->capstone, decoder->instruction, group);
}

static const cs_x86_op *only_operand(const struct decoder *decoder, x86_op_type type)
{
    const cs_x86 *detail = &decoder->instruction->detail->x86;

    return detail->op_count == 1 && detail->operands[0].type == type ? &detail->operands[0] : NULL;
}

static bool is_direct_jump(const struct decoder *decoder, uint64_t *target)
{
    const cs_x86_op *operand = only_operand(decoder, X86_OP_IMM);

    if (!operand || !is_in_group(decoder, CS_GRP_JUMP))
        return false;
    *target = (uint64_t)operand->imm;
    return true;
}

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
    /* The stack and frame pointers, then the arguments, each under all its names. */
    static const uint16_t REGISTERS[][8] = {
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL, X86_REG_RBP, X86_REG_EBP, X86_REG_BP,
         X86_REG_BPL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
        {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    };
    unsigned needed = needs.arguments | needs.frame;

    for (size_t row = 0; row < ARRAY_SIZE(REGISTERS); row++) {
        for (size_t name = 0; name < ARRAY_SIZE(REGISTERS[0]); name++) {
            if (REGISTERS[row][name] == written && (needed >> row & 1))
                return true;
        }
    }
    return false;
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
