/*
 * Finds how a jump can be put at the start of a function. All addresses are ELF addresses.
 *
 * The first instruction is left as it is, and the jump comes after it. Any tool may put
 * a uprobe there, and the kernel would then run the file's instruction and resume
 * behind it, which must not be the middle of the jump.
 */
#pragma once

#include "user/base/error.h"
#include "user/elf/decode.h"

#define DETOUR_JUMP_BYTES 5
#define MOST_DISPLACED (1 + DETOUR_JUMP_BYTES)
#define LONGEST_INSTRUCTION 15

enum displaced_kind {
    DISPLACED_AS_IS,
    DISPLACED_WITH_OPERAND, /* that is relative to the instruction */
    DISPLACED_JUMP,
    DISPLACED_BRANCH,
    DISPLACED_CALL,
};

/* An instruction that has to run elsewhere. */
struct displaced {
    uint64_t address;
    uint64_t target;
    enum displaced_kind kind;
    uint8_t size;
    uint8_t detail; /* a branch's condition, or where the operand lies in the instruction */
    uint8_t bytes[LONGEST_INSTRUCTION];
};

struct detour {
    uint64_t jump_at;
    uint8_t overwritten[DETOUR_JUMP_BYTES];
    int32_t pushed; /* by the first instruction; it is undone, and later run again */
    struct displaced displaced[MOST_DISPLACED]; /* from the first instruction on */
    size_t count;
};

static inline uint64_t detour_end(const struct detour *detour)
{
    const struct displaced *last = &detour->displaced[detour->count - 1];

    return last->address + last->size;
}

/* `code` is the function's `size` bytes and whatever follows them, which may be padding. */
bool detour_plan(const struct code *code, uint64_t size, struct probe_needs needs,
                 struct detour *detour, struct error *error);

/* Whether the function does nothing but jump, and where to. */
bool detour_is_forwarder(const struct code *code, uint64_t *target);

/* Whether code that arrived at `address` would no longer work. */
bool detour_spoils(const struct detour *detour, uint64_t address);

/* Calls `visit` with the target of whatever looks like a far jump. It errs towards too many. */
void detour_visit_far_jumps(const struct code *code, void (*visit)(uint64_t target, void *context),
                            void *context);
