/*
 * The code that leads from an allocator's functions to the gate, and back. It depends
 * on nothing but its inputs, so that what an earlier attach has left can be recognised.
 */
#pragma once

#include "user/inject/hooks.h"

#define STUB_BYTES 128

/* Stubs must lie this near to the allocator. */
#define STUB_REACH (1ULL << 30)

/* Addresses in the target. */
struct stub_places {
    uint64_t bias; /* of the allocator's file */
    uint64_t stubs;
    uint64_t gate;
};

struct stub {
    uint8_t code[STUB_BYTES];
    uint8_t jump[DETOUR_JUMP_BYTES]; /* to be written into the function */
    uint64_t copies[MOST_DISPLACED]; /* where each displaced instruction now is */
};

/* For the hook with that index. False if something is out of reach. */
bool stub_make(struct stub *stub, const struct hook *hook, size_t index, struct stub_places places);

/* Whether `found` is the file's own code, but for any breakpoints. */
bool stub_is_absent(const struct hook *hook, const uint8_t *found);
