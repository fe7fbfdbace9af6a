/* What BPF knows of the sampling gate. gate/abi.h has the rest. */
#pragma once

#include <linux/types.h>

/* A resize is reported before the call and after it, since it may fail. */
enum gate_release { GATE_FREED, GATE_MOVING, GATE_MOVED, GATE_KEPT };

/* Every block of this size and more is taken. */
#define GATE_LARGE_BYTES 1000000

/* MAP_EXECUTABLE, which the kernel ignores. It marks the gate's own mappings. */
#define GATE_MAP_MARK 0x1000

/* Where the threads' states lie, from the gate's start. Each begins with its outer frame. */
#define GATE_THREADS_AT 0x5000
#define GATE_THREAD_BYTES 64
#define GATE_THREAD_BITS 10

/* An allocator's calls are no deeper than this. No other thread's stack is as near. */
#define GATE_DEEPEST_NESTING 16384

static inline __u64 address_hash(__u64 address, int bits)
{
    return address * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* Whether code with this stack pointer runs beneath the hooked call that has that frame. */
static inline _Bool gate_is_beneath(__u64 outer_frame, __u64 sp)
{
    return outer_frame - sp - 1 < GATE_DEEPEST_NESTING;
}
