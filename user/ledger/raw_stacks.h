/* Stacks as BPF sends them, each kept once. Not thread-safe. */
#pragma once

#include "bpf/abi/ledger.h"
#include "user/base/hash.h"
#include "user/base/stack.h"

struct raw_stack {
    uint64_t hash;
    struct stack *named; /* made on first use by whoever takes the looks, and owned here */
    size_t users;
    UT_hash_handle hh;
    enum stack_ending ending;
    size_t depth;
    uint64_t frames[];
};

/* A zeroed one is empty. */
struct raw_stacks {
    struct raw_stack *table;
};

/* Retained. */
struct raw_stack *raw_stacks_intern(struct raw_stacks *stacks, const struct site_message *message);

/* Both take NULL. */
struct raw_stack *raw_stack_retain(struct raw_stack *stack);
void raw_stacks_release(struct raw_stacks *stacks, struct raw_stack *stack);

void raw_stacks_free(struct raw_stacks *stacks);
