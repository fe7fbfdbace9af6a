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

/* The number of walk->code, by its identity alone; 0 if that is not enough. */
__u32 code_recall(struct managed_walk *walk);

/* These find the parts of walk->code. */
int python_read_code(struct managed_walk *walk);
int hotspot_read_method(struct managed_walk *walk);

/* The number of walk->code, by its parts. A new one is described first; 0 if that fails. */
__u32 code_number(struct managed_walk *walk);

static inline bool read_target_word(__u64 address, __u64 *word)
{
    return read_target(address, word, sizeof(*word));
}
