#include "user/elf/cfi.h"

#include "user/elf/arch_x86_64.h"

#include <dwarf.h>

/* Three instructions keep their first operand in the opcode's low bits. */
enum { OPERAND_MASK = 0x3f };

/* It is run for each function, so a damaged file could make the work quadratic. */
enum { LONGEST_PREAMBLE = 1024 };

static bool read_unsigned(struct cfi_machine *machine, uint64_t *value)
{
    return byte_cursor_leb128(&machine->program, false, value);
}

static bool read_factored(struct cfi_machine *machine, bool is_signed, uint64_t *value)
{
    bool is_read = byte_cursor_leb128(&machine->program, is_signed, value);

    *value *= machine->preamble->data_factor;
    return is_read;
}

static bool advance_by_operand(struct cfi_machine *machine, size_t size)
{
    return byte_cursor_read(&machine->program, &machine->advance, size);
}

/* Knows "register + offset" and, if `has_load`, a load from there: stack realignment needs them. */
static bool read_expression(struct cfi_machine *machine, bool has_load,
                            struct cfi_location *location)
{
    struct byte_cursor block;
    uint8_t first = 0;
    uint8_t last = DW_OP_deref;
    uint64_t offset;

    if (!byte_cursor_block(&machine->program, &block))
        return false;
    location->place = CFI_ELSEWHERE;
    if (byte_cursor_read(&block, &first, 1) && first >= DW_OP_breg0 && first <= DW_OP_breg31 &&
        byte_cursor_leb128(&block, true, &offset) &&
        (!has_load || byte_cursor_read(&block, &last, 1)) && last == DW_OP_deref &&
        block.next == block.end)
        *location = (struct cfi_location){CFI_AT_REGISTER_PLUS, first - DW_OP_breg0, offset};
    return true;
}

static bool define_cfa(struct cfi_machine *machine, uint8_t opcode)
{
    struct cfi_location *cfa = &machine->row.cfa;

    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf) {
        cfa->place = CFI_REGISTER_PLUS;
        if (!read_unsigned(machine, &cfa->base))
            return false;
    }
    /* The other forms change a part of "register + offset", and mean nothing after an expression.
     */
    if (cfa->place != CFI_REGISTER_PLUS)
        return false;
    if (opcode == DW_CFA_def_cfa_register)
        return read_unsigned(machine, &cfa->base);
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        return read_unsigned(machine, &cfa->offset);
    return read_factored(machine, true, &cfa->offset);
}

static bool read_location(struct cfi_machine *machine, uint8_t opcode,
                          struct cfi_location *location)
{
    struct byte_cursor ignored;

    *location = (struct cfi_location){.place = CFI_ELSEWHERE};
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        location->place = CFI_AT_CFA_PLUS;
        return read_factored(machine, opcode == DW_CFA_offset_extended_sf, &location->offset);
    case DW_CFA_undefined:
        location->place = CFI_UNDEFINED;
        return true;
    case DW_CFA_same_value:
        location->place = CFI_UNCHANGED;
        return true;
    case DW_CFA_expression:
        return read_expression(machine, false, location);
    case DW_CFA_val_expression:
        return byte_cursor_block(&machine->program, &ignored);
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_GNU_negative_offset_extended:
        return read_unsigned(machine, &(uint64_t){0});
    default:
        return false;
    }
}

/* NULL for a register that is not followed. */
static struct cfi_location *location_in(struct cfi_row *row, uint64_t number)
{
    if (number == ARCH_DWARF_FRAME_POINTER)
        return &row->frame_pointer;
    return number == ARCH_DWARF_RETURN_ADDRESS ? &row->return_address : NULL;
}

static bool define_register(struct cfi_machine *machine, uint8_t opcode, uint64_t number)
{
    struct cfi_location *location = location_in(&machine->row, number);
    struct cfi_location ignored;

    if (opcode != DW_CFA_restore_extended)
        return read_location(machine, opcode, location ? location : &ignored);
    if (location)
        *location = *location_in(&machine->initial, number);
    return true;
}

static bool remember(struct cfi_machine *machine)
{
    if (machine->remembered_count == CFI_MOST_REMEMBERED)
        return false;
    machine->remembered[machine->remembered_count++] = machine->row;
    return true;
}

static bool recall(struct cfi_machine *machine)
{
    if (machine->remembered_count == 0)
        return false;
    machine->row = machine->remembered[--machine->remembered_count];
    return true;
}

static bool execute_extended(struct cfi_machine *machine, uint8_t opcode)
{
    uint64_t operand;

    switch (opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc1:
        return advance_by_operand(machine, sizeof(uint8_t));
    case DW_CFA_advance_loc2:
        return advance_by_operand(machine, sizeof(uint16_t));
    case DW_CFA_advance_loc4:
        return advance_by_operand(machine, sizeof(uint32_t));
    case DW_CFA_remember_state:
        return remember(machine);
    case DW_CFA_restore_state:
        return recall(machine);
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        return define_cfa(machine, opcode);
    case DW_CFA_def_cfa_expression:
        return read_expression(machine, true, &machine->row.cfa);
    case DW_CFA_GNU_args_size:
        return read_unsigned(machine, &operand);
    default:
        return read_unsigned(machine, &operand) && define_register(machine, opcode, operand);
    }
}

static bool execute(struct cfi_machine *machine, uint8_t opcode)
{
    switch (opcode & ~OPERAND_MASK) {
    case DW_CFA_advance_loc:
        machine->advance = opcode & OPERAND_MASK;
        return true;
    case DW_CFA_offset:
        return define_register(machine, DW_CFA_offset_extended, opcode & OPERAND_MASK);
    case DW_CFA_restore:
        return define_register(machine, DW_CFA_restore_extended, opcode & OPERAND_MASK);
    default:
        return execute_extended(machine, opcode);
    }
}

bool cfi_next_row(struct cfi_machine *machine, uint64_t *length)
{
    uint8_t opcode;

    machine->advance = 0;
    while (machine->advance == 0 && byte_cursor_read(&machine->program, &opcode, 1)) {
        if (!execute(machine, opcode))
            return false;
    }
    *length = machine->advance ? machine->advance * machine->preamble->code_factor : UINT64_MAX;
    return true;
}

bool cfi_start(struct cfi_machine *machine, const struct frame_preamble *preamble,
               struct byte_cursor program)
{
    uint64_t length;

    machine->row = machine->initial = (struct cfi_row){.cfa.place = CFI_UNDEFINED};
    machine->preamble = preamble;
    machine->program = preamble->instructions;
    machine->remembered_count = 0;
    if (preamble->instructions.end - preamble->instructions.next > LONGEST_PREAMBLE ||
        !cfi_next_row(machine, &length) || length != UINT64_MAX)
        return false;
    machine->initial = machine->row;
    machine->program = program;
    return true;
}
