/* How to read a probed call. It travels as the probe's cookie, so one program serves them all. */
#pragma once

#include <linux/types.h>

enum call_action {
    CALL_ALLOCATE = 1,      /* returns the block; may give up an old one, as realloc does */
    CALL_ALLOCATE_OR_THROW, /* likewise, but a C++ exception may unwind through it */
    CALL_RESIZE_IN_PLACE,   /* returns the size that the block ended up with */
    CALL_FREE,
    CALL_GATE_RELEASE, /* the gate gives a block and an enum gate_release */
};

/* A weight says how many blocks a sampled one stands for, in fixed point. */
#define WEIGHT_ONE 256
#define MOST_WEIGHT 0x7fffffff

/* Arguments count from 1; 0 means that the call has no such argument. */
struct call_shape {
    __u8 action;
    __u8 size_arg;
    __u8 count_arg; /* multiplies the size */
    __u8 block_arg; /* the block to free or resize */
    __u8 out_arg;   /* receives the block; the call then returns 0 for success */
    __u8 is_glibc;  /* so the size of a block that was never seen can be read from its header */
    __u8 unused[2];
};

union call_cookie {
    struct call_shape shape;
    __u64 bits;
};

/* The cookie of a probe that sees a result. */
enum return_site {
    RETURN_BY_URETPROBE = 1,
    RETURN_BY_RET_INSTRUCTION,
    RETURN_BY_GATE,
};

/* Set in any cookie whose instruction the kernel must single-step, which costs more. */
#define COOKIE_IS_STEPPED (1ULL << 63)

_Static_assert(sizeof(union call_cookie) == sizeof(__u64), "a shape must fit in a cookie");
