/* Steps through x86-64 code with Capstone. For the files in this folder that read instructions. */
#pragma once

#include "user/elf/decode.h"

#include <capstone.h>

struct decoder {
    csh capstone;
    cs_insn *instruction;
    struct code rest;
};

#define AUTO_DECODER CLEANUP(decoder_close)

static inline struct decoder decoder_open(const struct code *code)
{
    struct decoder decoder = {.rest = *code};

    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.capstone) == CS_ERR_OK) {
        cs_option(decoder.capstone, CS_OPT_DETAIL, CS_OPT_ON);
        decoder.instruction = cs_malloc(decoder.capstone);
    }
    return decoder;
}

static inline void decoder_close(struct decoder *decoder)
{
    if (decoder->instruction)
        cs_free(decoder->instruction, 1);
    cs_close(&decoder->capstone);
}

static inline bool decoder_next(struct decoder *decoder)
{
    return decoder->instruction &&
           cs_disasm_iter(decoder->capstone, &decoder->rest.bytes, &decoder->rest.size,
                          &decoder->rest.address, decoder->instruction);
}

static inline bool is_in_group(const struct decoder *decoder, unsigned group)
{
    return cs_insn_group(decoder->capstone, decoder->instruction, group);
}

static inline const cs_x86_op *only_operand(const struct decoder *decoder, x86_op_type type)
{
    const cs_x86 *detail = &decoder->instruction->detail->x86;

    return detail->op_count == 1 && detail->operands[0].type == type ? &detail->operands[0] : NULL;
}

static inline bool is_direct_jump(const struct decoder *decoder, uint64_t *target)
{
    const cs_x86_op *operand = only_operand(decoder, X86_OP_IMM);

    if (!operand || !is_in_group(decoder, CS_GRP_JUMP))
        return false;
    *target = (uint64_t)operand->imm;
    return true;
}

enum { NO_ROW = -1, FRAME_ROW, LAST_ARGUMENT_ROW = 6 };

/* The stack and frame pointers, then the arguments by their numbers, then the other scratch. */
static inline int register_row(unsigned name)
{
    static const uint16_t REGISTERS[][8] = {
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL, X86_REG_RBP, X86_REG_EBP, X86_REG_BP,
         X86_REG_BPL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
        {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
        {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    };

    for (size_t row = 0; name != X86_REG_INVALID && row < ARRAY_SIZE(REGISTERS); row++) {
        for (size_t each = 0; each < ARRAY_SIZE(REGISTERS[0]); each++) {
            if (REGISTERS[row][each] == name)
                return (int)row;
        }
    }
    return NO_ROW;
}
