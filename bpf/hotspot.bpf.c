// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "bpf/hotspot_method.h"
#include "bpf/hotspot_step_x86_64.h"
#include "bpf/managed.h"

/* Each is global, or the verifier would follow it anew for every path that leads there. */

__noinline int hotspot_read_heaps(struct managed_walk *walk)
{
    if (walk)
        hotspot_load(walk);
    return 0;
}

__noinline int hotspot_next_scope(struct managed_walk *walk)
{
    return walk ? (int)hotspot_step_scope(walk) : STEP_LOST;
}

__noinline int hotspot_read_method(struct managed_walk *walk)
{
    if (walk)
        walk->code.is_unread =
            !hotspot_describe(&walk->layout.hotspot, &walk->message.block, &walk->code);
    return 0;
}

__noinline int hotspot_next_frame(struct managed_walk *walk, struct unwind_cursor *native,
                                  int is_innermost)
{
    if (!walk || !native)
        return STEP_LOST;
    if (!walk->hotspot.is_loaded)
        hotspot_read_heaps(walk);
    return walk->hotspot.scope ? hotspot_next_scope(walk)
                               : (int)hotspot_step(walk, native, is_innermost);
}
