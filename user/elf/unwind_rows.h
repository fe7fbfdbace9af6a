/* Boils a file's .eh_frame down to the rows that the BPF unwinder follows. */
#pragma once

#include "bpf/abi/unwind.h"
#include "user/base/error.h"
#include "user/base/vec.h"
#include "user/elf/cfi.h"

#include <stdatomic.h>

typedef VEC(struct unwind_row) unwind_row_list;

/*
 * The rows are sorted, start at address 0 and cover gaps with CFA_NO_RULE. On
 * damage this returns false, and the rows that could be had. Stops early,
 * with valid rows, once `*cancelled` is set.
 */
bool unwind_rows_build(Elf *elf, const atomic_bool *cancelled, unwind_row_list *rows,
                       struct error *error);

/* The architecture's part: translates one row of DWARF rules. */
struct unwind_rule unwind_rule_from_cfi(const struct cfi_row *row, bool is_signal_frame);
