/* What the ledger keeps as it fills up. Compiles as BPF and as host code, where it is tested. */
#pragma once

#include "bpf/abi/ledger.h"

/*
 * Capacity counts in 32nds. Up to 24 every block is kept. In each of the next
 * seven, small blocks are sampled four times as thinly. The last is for large blocks.
 */
#define CAPACITY_PARTS 32
#define EXACT_PARTS 24
#define SAMPLED_PARTS 7
#define FIRST_SAMPLE_INTERVAL_BYTES 1024ULL
#define SMALLEST_SAMPLED_SIZE 16

/* How many 32nds of the slots and of the ring a new site may fill, so that some stay in reserve. */
enum site_allowance {
    ALLOWANCE_SMALL_BLOCK = 28,
    ALLOWANCE_LARGE_BLOCK = 31,
    ALLOWANCE_NO_STACK = 32,
};

/* Keep one in this many blocks of `size`, with that weight. 0 means that there is no room. */
static inline __u32 sampling_weight(__u64 size, __u64 count, __u64 capacity)
{
    if (count >= capacity)
        return 0;

    __u64 part = count * CAPACITY_PARTS / capacity;
    if (part < EXACT_PARTS || size >= LARGE_BLOCK_BYTES)
        return 1;
    if (part >= EXACT_PARTS + SAMPLED_PARTS)
        return 0;

    __u64 interval = FIRST_SAMPLE_INTERVAL_BYTES << (2 * (part - EXACT_PARTS));
    __u64 weight = interval / (size > SMALLEST_SAMPLED_SIZE ? size : SMALLEST_SAMPLED_SIZE);
    return weight > 1 ? (__u32)weight : 1;
}
