/* One address space's live bytes by site, for the domains that user space keeps. */
#pragma once

#include "user/base/observation.h"
#include "user/ledger/raw_stacks.h"

struct tally_key {
    struct raw_stack *stack;
    struct site_place place;
};

struct tally {
    struct tally_key key;
    int64_t bytes;
    int64_t count;
    int64_t resident_bytes; /* these two are for mappings */
    bool is_sampled;
    size_t holders;
    UT_hash_handle hh;
};

struct tallies {
    struct raw_stacks *stacks;
    struct tally *table;
};

/* Counts one block. The result is valid until all its blocks have been subtracted. */
struct tally *tallies_add(struct tallies *tallies, struct tally_key key, uint64_t bytes);

/* Takes NULL for `tally`. */
void tallies_subtract(struct tallies *tallies, struct tally *tally, uint64_t bytes);

/* Keeps a tally valid, even without blocks, until it is let go. The latter takes NULL. */
void tally_hold(struct tally *tally);
void tallies_let_go(struct tallies *tallies, struct tally *tally);
