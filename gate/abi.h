/*
 * The gate's memory, as both the gate and memwatch see it. The gate is its code,
 * followed at once by a struct gate_memory.
 */
#pragma once

#include "bpf/abi/call.h"
#include "bpf/abi/gate.h"

#include <stddef.h>
#include <stdint.h>

#define GATE_NAME "memwatch-gate"

/* gate.ld repeats this. */
#define GATE_CODE_BYTES 0x4000

/*
 * Every block counts for this much more than its size, so that an empty one can
 * be sampled too. At this interval, therefore, every block is.
 */
#define GATE_FINEST_BYTES 16

/* The interval doubles for each of these that samples have cost beyond the pace. */
#define GATE_CYCLES_PER_LEVEL 1000000

#define GATE_FILTER_BITS 17
#define GATE_BLOCK_BITS 16
#define GATE_MOST_ALLOCATORS 64

/* Every allocator function fits this. The last argument is the gate's own. */
struct gate_hook;
#define GATE_PARAMETERS \
    uint64_t a1, uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5, const struct gate_hook *hook
typedef uint64_t gate_function(GATE_PARAMETERS);

/* One hooked function. It lies beside its stub, in memory that nobody writes again. */
struct gate_hook {
    gate_function *original;
    gate_function *nothrow; /* its twin, if it can throw */
    struct call_shape shape;
};

/* Only memwatch writes these. */
struct gate_settings {
    uint64_t finest_bytes;
    uint64_t pace; /* samples may take one part in this many of the time; 0 takes every block */
};

/* Where the stubs for one file are, so that another attach finds them. */
struct gate_allocator {
    uint64_t bias;
    uint64_t stubs;
};

/* There is no thread-local storage to be had, so threads are hashed to these, and may share one. */
struct gate_thread {
    uint64_t outer_frame; /* of the hooked call that is under way, or 0 */
    uint64_t countdown;   /* bytes that may pass without a closer look */
    uint64_t beyond;      /* from there to the next sample, in 256ths of a byte */
    uint64_t interval;    /* the mean that this was drawn from; 0 if nothing was */
    uint64_t random;
} __attribute__((aligned(64)));

/* The blocks whose frees are to be reported. */
struct gate_blocks {
    int64_t small_count;
    uint8_t filter[1 << GATE_FILTER_BITS]; /* counts them by hash */
    uint64_t table[1 << GATE_BLOCK_BITS];
};

struct gate_memory {
    struct gate_settings settings;
    struct gate_allocator allocators[GATE_MOST_ALLOCATORS];

    /* A fork's child gets zeroes from here on: it has a ledger of its own. */
    struct gate_thread threads[1 << GATE_THREAD_BITS] __attribute__((aligned(4096)));
    uint64_t paid_until; /* in cycles; samples are in debt while this lies ahead */
    struct gate_blocks blocks __attribute__((aligned(64)));
};

_Static_assert(GATE_CODE_BYTES + offsetof(struct gate_memory, threads) == GATE_THREADS_AT &&
                   sizeof(struct gate_thread) == GATE_THREAD_BYTES,
               "BPF reads the threads' states");
