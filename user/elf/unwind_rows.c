#include "user/elf/unwind_rows.h"

#include "user/elf/eh_frame.h"

#include <string.h>

static const struct unwind_rule NO_RULE = {.cfa = CFA_NO_RULE};

static void add_row(unwind_row_list *rows, uint64_t address, struct unwind_rule rule)
{
    if (rows->count > 0 && vec_last(rows)->address == address)
        rows->count--;
    if (rows->count == 0 || memcmp(&vec_last(rows)->rule, &rule, sizeof(rule)) != 0)
        vec_push(rows, (struct unwind_row){(uint32_t)address, rule});
}

static bool add_function(Dwarf_CFI *cfi, const struct address_range *function,
                         unwind_row_list *rows)
{
    uint64_t address = function->start;

    while (address < function->end) {
        AUTO_FREE Dwarf_Frame *frame = NULL;
        Dwarf_Addr row_end;
        bool is_signal_frame;

        if (dwarf_cfi_addrframe(cfi, address, &frame) != 0 ||
            dwarf_frame_info(frame, NULL, &row_end, &is_signal_frame) < 0 || row_end <= address)
            break;
        add_row(rows, address, unwind_rule_from_dwarf(frame, is_signal_frame));
        address = row_end;
    }
    add_row(rows, address < function->end ? address : function->end, NO_RULE);
    return address >= function->end;
}

bool unwind_rows_build(Elf *elf, const atomic_bool *cancelled, unwind_row_list *rows,
                       struct error *error)
{
    address_range_list functions = {0};
    bool is_whole = eh_frame_functions(elf, &functions, error);
    /* Without the section, libdw would read the whole file into memory, and leak some of it. */
    Dwarf_CFI *cfi = functions.count > 0 ? dwarf_getcfi_elf(elf) : NULL;
    uint64_t covered = 0;
    size_t failures = 0;

    add_row(rows, 0, NO_RULE);
    vec_for_each (function, &functions) {
        if (*cancelled || function->end > UINT32_MAX)
            break;
        if (function->start < covered)
            continue;
        failures += !cfi || !add_function(cfi, function, rows);
        covered = function->end;
    }
    /* libdw stumbles over the odd hand-written function; that cuts a stack, but is no damage. */
    if (is_whole && failures > functions.count / 2)
        is_whole = error_set(error, "its unwind information is damaged");
    dwarf_cfi_end(cfi);
    vec_free(&functions);
    return is_whole;
}
