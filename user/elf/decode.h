/*
 * Reads machine code to find where probes can go. One file
 * implements this for each architecture.
 */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef VEC(uint64_t) address_list;

struct code {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* What a probe must still find as it was at the function's entry. */
struct probe_needs {
    unsigned arguments; /* bit N stands for argument N, counted from 1 */
    bool frame;         /* the stack and frame pointers */
};

/*
 * The kernel emulates a few instructions and must single-step all others, at
 * four times the cost. Returns the first emulated one that runs exactly once
 * in each call and keeps `needs`; when in doubt, the entry.
 */
uint64_t decode_cheapest_entry(const struct code *function, struct probe_needs needs);

/* Whether the kernel emulates the first instruction. */
bool decode_is_emulated(const struct code *code);

/* With neither a target nor a slot, it is computed: a switch, or a virtual call. */
struct jump {
    uint64_t from;
    uint64_t target;
    uint64_t slot; /* the address of the pointer that it goes through */
};

struct function_exits {
    address_list returns;
    VEC(struct jump) jumps; /* all that may leave the function */
};

/* Appends to `exits`. False if part of the code could not be decoded. */
bool decode_exits(const struct code *function, struct function_exits *exits);

/* Whether the code only jumps through a pointer, as a PLT entry does; `slot` is its address. */
bool decode_stub(const struct code *code, uint64_t *slot);
