/*
 * Reading a target's memory and looping, in a form that compiles as BPF and as host code. On the
 * host, the includer supplies read_target().
 */
#pragma once

#include "bpf/abi/runtime.h"

#include <stdbool.h>
#include <stddef.h>

/* A callback's context must lie on the stack, so its real state is one pointer away. */
struct loop {
    void *state;
};

#ifdef __bpf__

#include <bpf/bpf_helpers.h>

static __always_inline bool read_target(__u64 address, void *bytes, __u32 size)
{
    return bpf_probe_read_user(bytes, size, (const void *)address) == 0;
}

/* Calls `step` until it returns true, but at most so many times. */
#define repeat(times, step, state) bpf_loop(times, step, &(struct loop){state}, 0)

#else

static bool read_target(__u64 address, void *bytes, __u32 size);

static inline void repeat(__u32 times, long (*step)(__u32, struct loop *), void *state)
{
    for (__u32 round = 0; round < times; round++) {
        if (step(round, &(struct loop){state}))
            break;
    }
}

#endif

/* These give 0 for what can't be read. A failed read leaves zeroes, or nothing, behind. */
static inline __u64 target_word(__u64 address)
{
    __u64 word = 0;

    read_target(address, &word, sizeof(word));
    return word;
}

static inline __u32 target_int(__u64 address)
{
    __u32 value = 0;

    read_target(address, &value, sizeof(value));
    return value;
}

static inline bool block_read(union target_block *block, __u64 address, __u64 size)
{
    asm volatile("" : "+r"(size)); /* so that the verifier sees the very register being checked */
    return size <= BLOCK_BYTES && read_target(address, block, (__u32)size);
}

/* Whatever the offset, these stay inside the block. */
static inline __u64 block_word(const union target_block *block, __u64 offset)
{
    return block->words[offset % BLOCK_BYTES / sizeof(__u64)];
}

static inline __s32 block_int(const union target_block *block, __u64 offset)
{
    return (__s32)block->ints[offset % BLOCK_BYTES / sizeof(__u32)];
}

static inline __u16 block_short(const union target_block *block, __u64 offset)
{
    return block->shorts[offset % BLOCK_BYTES / sizeof(__u16)];
}

static inline __u8 block_byte(const union target_block *block, __u64 offset)
{
    return block->bytes[offset % BLOCK_BYTES];
}

static inline bool span_holds(const struct address_span *span, __u64 address)
{
    return address - span->start < span->size;
}
