/* The ledger: each live block, and a running total for each site (address space, domain, stack). */
#pragma once

#include "bpf/abi/call.h"
#include "bpf/abi/unwind.h"

#include <linux/types.h>

/* Blocks of this size and more are never sampled, and may use the room that is kept in reserve. */
#define LARGE_BLOCK_BYTES 65536

enum ledger_domain {
    LEDGER_HEAP,
};

struct block_key {
    __u64 address;
    __u32 space;
    __u32 domain;
};

struct block {
    __u64 size;
    __u32 slot;        /* of its site */
    __u32 weight : 31; /* WEIGHT_ONE unless sampled */
    __u32 is_pool_buffer : 1;
    __u64 birth; /* in milliseconds of the monotonic clock */
};

struct site_key {
    __u64 stack_hash;
    __u32 space;
    __u32 domain;
};

#define VARIANCE_UNIT_BYTES 16

/* One slot of an array that user space reads in place. */
struct site_totals {
    __s64 bytes;
    __s64 weight;
    __u64 births;   /* the weighted sum of its blocks'; it may wrap round */
    __s64 variance; /* of `bytes`, in squares of VARIANCE_UNIT_BYTES */
    __s32 blocks;
    __s32 sampled_blocks;
};

/* Sent once for each new site, cut after its last frame. The kernel keeps no stacks. */
struct site_message {
    struct site_key key;
    __u32 slot;
    __u16 depth;
    __u16 ending;
    __u64 frames[MAX_STACK_DEPTH];
};

/* Shared memory: both sides change it, with atomics. */
struct ledger_globals {
    __s64 block_count;
    __s64 block_capacity; /* rises when user space adds the overflow table */
    __s64 site_count;
    __u64 slots_issued; /* slots from here on have never been used */
};
