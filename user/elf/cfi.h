/*
 * Runs a function's call frame instructions, for the three values that the unwinder follows.
 * libdw runs them from the start for each row, and for every register, which is far slower.
 */
#pragma once

#include "user/elf/eh_frame.h"

enum { CFI_MOST_REMEMBERED = 16 };

enum cfi_place {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_REGISTER_PLUS,    /* the value is base + offset */
    CFI_AT_REGISTER_PLUS, /* it is stored there */
    CFI_AT_CFA_PLUS,
    CFI_ELSEWHERE,
};

struct cfi_location {
    enum cfi_place place;
    uint64_t base;   /* a DWARF register number */
    uint64_t offset; /* in two's complement */
};

struct cfi_row {
    struct cfi_location cfa;
    struct cfi_location frame_pointer;
    struct cfi_location return_address;
};

struct cfi_machine {
    struct cfi_row row;

    /* The rest is private to cfi.c. */
    const struct frame_preamble *preamble;
    struct byte_cursor program;
    uint64_t advance;
    struct cfi_row initial;
    struct cfi_row remembered[CFI_MOST_REMEMBERED];
    size_t remembered_count;
};

/* Both give false for instructions that are damaged or unknown. */
bool cfi_start(struct cfi_machine *machine, const struct frame_preamble *preamble,
               struct byte_cursor program);

/* Makes the next row, and says for how many bytes of code it holds: UINT64_MAX for the last. */
bool cfi_next_row(struct cfi_machine *machine, uint64_t *length);
