#include "user/elf/detour.h"

#include "user/elf/decoder_x86_64.h"

#include <string.h>

enum { FAR_JUMP = 0xe9, TWO_BYTE_OPCODE = 0x0f, FAR_BRANCH = 0x80, CONDITION_BITS = 0x0f };

static const cs_x86 *detail_of(const struct decoder *decoder)
{
    return &decoder->instruction->detail->x86;
}

static bool reads_register(const cs_x86_op *operand, int row)
{
    if (operand->type == X86_OP_MEM)
        return register_row(operand->mem.base) == row || register_row(operand->mem.index) == row;
    return operand->type == X86_OP_REG && register_row(operand->reg) == row;
}

/* Whether it sets a register that nobody needs, and would do the same a second time. */
static bool sets_scratch(const struct decoder *decoder, struct probe_needs needs)
{
    const cs_x86_op *operands = detail_of(decoder)->operands;
    int row = operands[0].type == X86_OP_REG ? register_row(operands[0].reg) : NO_ROW;

    if (row == NO_ROW || row == FRAME_ROW || needs.arguments >> row & 1)
        return false;
    if (decoder->instruction->id == X86_INS_XOR)
        return operands[1].type == X86_OP_REG && operands[1].reg == operands[0].reg;
    return !reads_register(&operands[1], row);
}

static bool can_be_repeated(const struct decoder *decoder, struct probe_needs needs,
                            int32_t *pushed)
{
    const cs_x86_op *operands = detail_of(decoder)->operands;

    switch (decoder->instruction->id) {
    case X86_INS_ENDBR64:
    case X86_INS_NOP:
    case X86_INS_TEST:
    case X86_INS_CMP:
        return true;
    case X86_INS_PUSH:
        *pushed = sizeof(uint64_t);
        return operands[0].type == X86_OP_REG && operands[0].size == sizeof(uint64_t);
    case X86_INS_SUB:
        *pushed = (int32_t)operands[1].imm;
        return operands[0].type == X86_OP_REG && operands[0].reg == X86_REG_RSP &&
               operands[1].type == X86_OP_IMM;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVZX:
    case X86_INS_LEA:
    case X86_INS_XOR:
        return sets_scratch(decoder, needs);
    default:
        return false;
    }
}

static bool describe_transfer(const struct decoder *decoder, struct displaced *displaced)
{
    const uint8_t *opcode = detail_of(decoder)->opcode;
    unsigned id = decoder->instruction->id;
    bool is_far_branch = opcode[0] == TWO_BYTE_OPCODE;

    displaced->target = (uint64_t)only_operand(decoder, X86_OP_IMM)->imm;
    displaced->detail = opcode[is_far_branch] & CONDITION_BITS;
    displaced->kind = id == X86_INS_JMP    ? DISPLACED_JUMP
                      : id == X86_INS_CALL ? DISPLACED_CALL
                                           : DISPLACED_BRANCH;
    return displaced->kind != DISPLACED_BRANCH ||
           (opcode[is_far_branch] & ~CONDITION_BITS) == (is_far_branch ? FAR_BRANCH : 0x70);
}

static bool describe_operands(const struct decoder *decoder, struct displaced *displaced)
{
    const cs_x86 *detail = detail_of(decoder);

    for (uint8_t i = 0; i < detail->op_count; i++) {
        const cs_x86_op *operand = &detail->operands[i];
        if (operand->type != X86_OP_MEM ||
            (operand->mem.base != X86_REG_RIP && operand->mem.base != X86_REG_EIP))
            continue;
        int32_t distance = (int32_t)operand->mem.disp;

        displaced->kind = DISPLACED_WITH_OPERAND;
        displaced->target = decoder->rest.address + (uint64_t)operand->mem.disp;
        displaced->detail = detail->encoding.disp_offset;
        return operand->mem.base == X86_REG_RIP &&
               displaced->detail + sizeof(distance) <= displaced->size &&
               memcmp(displaced->bytes + displaced->detail, &distance, sizeof(distance)) == 0;
    }
    return true;
}

/* A call that returned into the copy would leave a frame that no unwinder knows. */
static bool describe(const struct decoder *decoder, struct displaced *displaced)
{
    const cs_insn *instruction = decoder->instruction;
    bool is_call = is_in_group(decoder, CS_GRP_CALL);
    bool is_relative = is_call || is_in_group(decoder, CS_GRP_JUMP) ||
                       is_in_group(decoder, CS_GRP_BRANCH_RELATIVE);

    if (instruction->size > LONGEST_INSTRUCTION)
        return false;
    *displaced = (struct displaced){instruction->address, .size = (uint8_t)instruction->size};
    memcpy(displaced->bytes, instruction->bytes, instruction->size);
    if (is_relative && only_operand(decoder, X86_OP_IMM))
        return describe_transfer(decoder, displaced);
    return !is_call && !is_in_group(decoder, CS_GRP_INT) && describe_operands(decoder, displaced);
}

static bool is_padding(const struct decoder *decoder)
{
    return decoder->instruction->id == X86_INS_NOP || decoder->instruction->id == X86_INS_INT3;
}

static bool refuse(const struct decoder *decoder, struct error *error)
{
    return error_set(error, "has an unknown prologue, with `%s %s`", decoder->instruction->mnemonic,
                     decoder->instruction->op_str);
}

static bool displace(struct decoder *decoder, uint64_t end, struct detour *detour,
                     struct error *error)
{
    while (decoder->rest.address < detour->jump_at + DETOUR_JUMP_BYTES) {
        bool is_past_end = decoder->rest.address >= end;

        if (!decoder_next(decoder))
            return error_set(error, "can't be decoded");
        if (is_past_end && !is_padding(decoder))
            return error_set(error, "is too short for a jump");
        if (!is_past_end && !describe(decoder, &detour->displaced[detour->count++]))
            return refuse(decoder, error);
    }
    return true;
}

bool detour_spoils(const struct detour *detour, uint64_t address)
{
    for (size_t i = 1; i < detour->count; i++) {
        if (detour->displaced[i].address == address)
            return true;
    }
    return false;
}

static bool check_jumps(const struct code *function, const struct detour *detour,
                        struct error *error)
{
    AUTO_DECODER struct decoder decoder = decoder_open(function);

    for (uint64_t target; decoder_next(&decoder);) {
        if (is_direct_jump(&decoder, &target) && detour_spoils(detour, target))
            return error_set(error, "jumps back into its own prologue");
    }
    return decoder.rest.size == 0 || error_set(error, "can't be decoded");
}

bool detour_plan(const struct code *code, uint64_t size, struct probe_needs needs,
                 struct detour *detour, struct error *error)
{
    AUTO_DECODER struct decoder decoder = decoder_open(code);

    *detour = (struct detour){.jump_at = code->address, .count = 1};
    if (size > code->size || !decoder_next(&decoder) || decoder.instruction->size > size)
        return error_set(error, "can't be decoded");
    /* A far jump need only be given another target, which a uprobe does not mind. */
    bool is_far_jump = code->bytes[0] == FAR_JUMP;
    if (!describe(&decoder, &detour->displaced[0]) ||
        (!is_far_jump && !can_be_repeated(&decoder, needs, &detour->pushed)))
        return refuse(&decoder, error);
    if (!is_far_jump)
        detour->jump_at = decoder.rest.address;
    if (!displace(&decoder, code->address + size, detour, error))
        return false;
    memcpy(detour->overwritten, code->bytes + (detour->jump_at - code->address), DETOUR_JUMP_BYTES);
    return check_jumps(&(struct code){code->address, code->bytes, size}, detour, error);
}

bool detour_is_forwarder(const struct code *code, uint64_t *target)
{
    AUTO_DECODER struct decoder decoder = decoder_open(code);

    while (decoder_next(&decoder)) {
        if (decoder.instruction->id != X86_INS_ENDBR64)
            return decoder.instruction->id == X86_INS_JMP && is_direct_jump(&decoder, target);
    }
    return false;
}

void detour_visit_far_jumps(const struct code *code, void (*visit)(uint64_t target, void *context),
                            void *context)
{
    for (size_t at = 1; at + DETOUR_JUMP_BYTES <= code->size; at++) {
        const uint8_t *opcode = code->bytes + at;
        int32_t distance;

        if (*opcode != FAR_JUMP &&
            (opcode[-1] != TWO_BYTE_OPCODE || (*opcode & ~CONDITION_BITS) != FAR_BRANCH))
            continue;
        memcpy(&distance, opcode + 1, sizeof(distance));
        visit(code->address + at + DETOUR_JUMP_BYTES + (uint64_t)(int64_t)distance, context);
    }
}
