/*
 * What the unwinder asks of Python and the JVM. These are global functions, so that each is
 * verified only once. Those that step return an enum managed_step.
 */
#pragma once

#include "vmlinux.h"

#include "bpf/managed_walk.h"
#include "bpf/unwind_step_x86_64.h"

int python_find_frames(struct managed_walk *walk);
int python_next_frame(struct managed_walk *walk);
int hotspot_next_frame(struct managed_walk *walk, struct unwind_cursor *native, int is_innermost);

/* The number of walk->code, which is described to user space if it is new; 0 if it can't be. */
__u32 code_number(struct managed_walk *walk);

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

static inline __u64 hash_add(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * GOLDEN_RATIO_64;
    return (hash ^ (hash >> 32)) * GOLDEN_RATIO_64;
}

static inline bool read_target_word(__u64 address, __u64 *word)
{
    return read_target(address, word, sizeof(*word));
}
