#include "user/elf/unwind_rows.h"

#include <string.h>
#include <sys/param.h>

static const struct unwind_rule NO_RULE = {.cfa = CFA_NO_RULE};

static void add_row(unwind_row_list *rows, uint64_t address, struct unwind_rule rule)
{
    if (rows->count > 0 && vec_last(rows)->address == address)
        rows->count--;
    if (rows->count == 0 || memcmp(&vec_last(rows)->rule, &rule, sizeof(rule)) != 0)
        vec_push(rows, (struct unwind_row){(uint32_t)address, rule});
}

static bool add_function(const struct frame_preamble *preamble,
                         const struct described_function *function, unwind_row_list *rows)
{
    uint64_t address = function->range.start;
    uint64_t end = function->range.end;
    struct cfi_machine machine;
    uint64_t length;

    if (!cfi_start(&machine, preamble, function->instructions))
        return false;
    while (address < end && cfi_next_row(&machine, &length)) {
        add_row(rows, address, unwind_rule_from_cfi(&machine.row, preamble->is_signal_frame));
        address += MIN(length, end - address);
    }
    add_row(rows, address, NO_RULE);
    return address == end;
}

bool unwind_rows_build(Elf *elf, const atomic_bool *cancelled, unwind_row_list *rows,
                       struct error *error)
{
    struct eh_frame frames;
    bool is_whole = eh_frame_read(elf, &frames, error);
    uint64_t covered = 0;
    size_t failures = 0;

    add_row(rows, 0, NO_RULE);
    vec_for_each (function, &frames.functions) {
        if (*cancelled || function->range.end > UINT32_MAX)
            break;
        if (function->range.start < covered)
            continue;
        failures += !add_function(&frames.preambles.items[function->preamble], function, rows);
        covered = function->range.end;
    }
    /* The odd hand-written function breaks the rules; that cuts a stack, but is no damage. */
    if (is_whole && failures > frames.functions.count / 2)
        is_whole = error_set(error, "its unwind information is damaged");
    eh_frame_free(&frames);
    return is_whole;
}
