/* The state of a walk through Python and JVM frames. It compiles as BPF and as host code. */
#pragma once

#include "bpf/target_memory.h"

/* What a step has come upon. */
enum managed_step {
    STEP_FRAME,   /* `code` and `position` describe it */
    STEP_NOTHING, /* a frame of the runtime's own, which has no name */
    STEP_LOST,    /* something that makes no sense, or can't be read */
};

struct code_span {
    __u64 address;
    __u32 size;
    __u32 width; /* of a character; 0 for UTF-8 */
};

/* Where in the target a function's names and lines are. */
struct code_source {
    struct code_span parts[CODE_PARTS];
    __u64 address;
    __u64 identity; /* no other function of this process ever has it; 0 if that can't be said */
    __s32 first_line;
    __u16 format;
    __u16 is_unread; /* its parts could not be found */
};

enum python_phase {
    PYTHON_UNSOUGHT,
    PYTHON_WAITING, /* for the native frame that runs the next Python frames */
    PYTHON_DUE,
    PYTHON_DONE,
};

struct python_cursor {
    __u64 thread;      /* its PyThreadState; kept from walk to walk, and checked in each */
    __u64 interpreter; /* whose threads are being searched */
    __u64 thread_id;
    __u64 frame;
    __u64 cframe;
    __u64 anchor; /* an address within the native frame that runs `frame`; 0 if none is known */
    __u64 scout;  /* runs ahead of `frame` to find the anchor */
    __u32 phase;
    __u32 frames_found;
};

#define MAX_CODE_HEAPS 3

struct code_heap {
    struct address_span memory;
    __u64 map; /* one byte for each segment: how far back to go towards the start of its block */
};

struct hotspot_cursor {
    struct code_heap heaps[MAX_CODE_HEAPS];
    struct address_span interpreter;
    __u64 call_stub_return;
    __u32 segment_bits;
    __u8 is_loaded;  /* all of the above */
    __u8 is_in_java; /* the last frame was the JVM's, so this one must be as well */

    /* The calls that were inlined into the last compiled frame. */
    __u64 scopes;
    __u64 metadata;
    __u32 compilation; /* the JVM numbers them */
    __u32 scope;       /* the offset of the next; 0 if none is left */

    /* For searches. */
    __u32 wanted, low, high;
    __u64 table;
};

struct managed_walk {
    struct runtime_layout layout;
    struct python_cursor python;
    struct hotspot_cursor hotspot;
    struct code_source code;
    __u32 position;
    __u32 pid;
    __u32 space;
    __u32 sent; /* bytes of the part that `message` is at */
    __u64 fingerprint;
    __u32 is_lost;
    struct code_message message; /* its block is everyone's scratch space */
};

static inline __u32 position_or_unknown(__u64 position)
{
    return position < POSITION_UNKNOWN ? (__u32)position : POSITION_UNKNOWN;
}

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

static inline __u64 hash_add(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * GOLDEN_RATIO_64;
    return (hash ^ (hash >> 32)) * GOLDEN_RATIO_64;
}

/*
 * Longer texts and tables are told apart by so much of their
 * start, their size and their address.
 */
#define SAMPLE_BYTES 256

/* Adds the first `size` bytes of a block, up to a sample's worth, rounded up to whole words. */
static inline __u64 hash_add_block(__u64 hash, const union target_block *block, __u64 size)
{
    for (__u64 i = 0; i < SAMPLE_BYTES / sizeof(__u64) && i * sizeof(__u64) < size; i++)
        hash = hash_add(hash, block->words[i]);
    return hash;
}
