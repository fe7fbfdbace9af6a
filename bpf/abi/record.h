/*
 * CUDA and pool calls. Their meaning is intricate (contexts, handles, idle
 * buffers) and their blocks are few, so BPF only records them, as a recipe
 * says, and user space keeps their books.
 */
#pragma once

#include "bpf/abi/ledger.h"

#include <linux/types.h>

#define MAX_RECIPES 256

/*
 * No call has this number. Its record tells of memory that was freed or
 * unmapped and may have been a pool's.
 */
#define RECIPE_HEAP_RELEASE 0

enum record_field {
    FIELD_ADDRESS,
    FIELD_SIZE,
    FIELD_DEVICE,
    FIELD_HANDLE,
    FIELD_PITCH, /* what the size of a row was rounded up to */
    FIELD_ROWS,
    FIELD_LAYERS,
    RECORD_FIELDS,

    /* No call has both these and the ones whose places they share. */
    FIELD_TOTAL_IN_USE = FIELD_ROWS,
    FIELD_TOTAL_HELD = FIELD_LAYERS,
};

#define MAX_ARGUMENT 16
#define SOURCE_RESULT 255

/* Where a field's value is. */
struct operand {
    __u8
        source; /* an argument, counted from 1; SOURCE_RESULT; or 0 if the call has no such field */
    __u8 is_pointer; /* the value is not the source, but the word that lies `offset` bytes on from
                        it */
    __u8 offset;
    __u8 unused;
};

enum record_moment {
    RECORD_AT_ENTRY,     /* as all frees must be, before another thread can get the address */
    RECORD_AT_URETPROBE, /* for C functions only */
    RECORD_AT_RET,
};

enum recipe_flag {
    RECIPE_TAKES_STACK = 1 << 0,
    RECIPE_SIZE_IS_SIGNED = 1 << 1, /* a negative one is a free, which needs no stack */
    RECIPE_OUTERMOST_ONLY = 1 << 2, /* ignored inside another such call */
    RECIPE_FINDS_BUFFER = 1 << 3,   /* looks for the heap block that holds the result */
    RECIPE_OF_CACHING_POOL = 1 << 4,
};

struct recipe {
    struct operand fields[RECORD_FIELDS];
    __u16 moment;
    __u16 flags;
};

/*
 * A probe's cookie is a recipe's number if it is a function's entry,
 * plus one of these if it is an exit.
 */
enum record_site {
    SITE_URETPROBE = 1,
    SITE_RET,
    SITE_JUMP_TO_NEW, /* a tail call of another file's operator new, whose result is its malloc's */
    SITE_JUMP_AWAY,   /* perhaps a tail call, of code whose `ret` can't be probed */
};

#define SITE_COOKIE_SHIFT 32

enum record_flag {
    RECORD_SEEN_FROM_START = 1 << 0,  /* of this address space */
    RECORD_HAS_STACK = 1 << 1,        /* a site_message follows, of which only the stack is set */
    RECORD_BUFFER_IS_FRESH = 1 << 2,  /* it was allocated during this call */
    RECORD_OUT_IS_UNCHANGED = 1 << 3, /* the call left its out parameter as it found it */
};

struct call_record {
    __u64 time_ns;
    __u32 space;
    __u32 pid;
    __u32 thread;
    __u16 recipe;
    __u16 flags;
    __u64 result;
    __u64 fields[RECORD_FIELDS];
    __u64 buffer_address; /* the heap block that holds the result, the first time it does */
    __u64 buffer_size;
};
