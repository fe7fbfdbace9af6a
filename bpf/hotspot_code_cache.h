/* Finds things in HotSpot's code cache. It compiles as BPF and as host code. */
#pragma once

#include "bpf/managed_walk.h"

#define MAX_SEGMENT_HOPS 1024
#define MAX_CALL_SEARCH_STEPS 32
#define SEGMENT_IS_FREE 0xff
#define SEGMENT_BITS_MASK 31

static inline long hotspot_load_heap(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    struct hotspot_cursor *cursor = &walk->hotspot;
    union target_block *block = &walk->message.block;
    __u64 index = round;

    asm volatile("" : "+r"(index));
    if (index >= MAX_CODE_HEAPS ||
        !block_read(block, target_word(cursor->table + index * sizeof(__u64)), layout->heap_size))
        return true;
    __u64 low = block_word(block, layout->heap_low);

    cursor->heaps[index] = (struct code_heap){{low, block_word(block, layout->heap_high) - low},
                                              block_word(block, layout->heap_map)};
    cursor->segment_bits = block_int(block, layout->heap_segment_bits) & SEGMENT_BITS_MASK;
    return false;
}

/* The heaps grow, and don't exist until the JVM has started, so each walk reads them anew. */
static __always_inline void hotspot_load(struct managed_walk *walk)
{
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    struct hotspot_cursor *cursor = &walk->hotspot;
    __u64 array = target_word(layout->code_heaps);
    __u64 queue = target_word(layout->interpreter);

    for (__u32 i = 0; i < MAX_CODE_HEAPS; i++)
        cursor->heaps[i].memory.size = 0;
    cursor->table = target_word(array + layout->array_items);
    repeat(target_int(array + layout->array_length), hotspot_load_heap, walk);
    cursor->interpreter.start = target_word(queue + layout->queue_start);
    cursor->interpreter.size = target_int(queue + layout->queue_size);
    cursor->call_stub_return = target_word(layout->call_stub_return);
    cursor->is_loaded = true;
}

/* `high` is the last hop, which is 0 at the start of a block. */
static inline long hotspot_hop_back(__u32 round, struct loop *loop)
{
    struct hotspot_cursor *cursor = loop->state;
    __u8 hop = 0;

    cursor->high = read_target(cursor->table + cursor->low, &hop, 1) ? hop : SEGMENT_IS_FREE;
    cursor->low -= hop;
    return cursor->high == 0 || cursor->high == SEGMENT_IS_FREE;
}

/* The address of the blob of code that holds `pc`, or 0. */
static __always_inline __u64 hotspot_find_blob(struct managed_walk *walk, __u64 pc)
{
    struct hotspot_cursor *cursor = &walk->hotspot;
    __u64 start = 0;

    for (__u32 i = 0; i < MAX_CODE_HEAPS; i++) {
        if (span_holds(&cursor->heaps[i].memory, pc)) {
            start = cursor->heaps[i].memory.start;
            cursor->table = cursor->heaps[i].map;
        }
    }
    if (!start)
        return 0;
    cursor->low = (__u32)((pc - start) >> cursor->segment_bits);
    repeat(MAX_SEGMENT_HOPS, hotspot_hop_back, cursor);
    if (cursor->high != 0)
        return 0;
    return start + ((__u64)cursor->low << cursor->segment_bits) +
           walk->layout.hotspot.heap_block_size;
}

static inline long hotspot_narrow_calls(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    struct hotspot_cursor *cursor = &walk->hotspot;

    if (cursor->low >= cursor->high)
        return true;
    __u32 middle = cursor->low + (cursor->high - cursor->low) / 2;
    __u64 call = cursor->table + (__u64)middle * layout->call_size;
    __s32 offset = (__s32)target_int(call + layout->call_pc); /* the first is -1 */

    if (offset == (__s32)cursor->wanted) {
        cursor->scope = target_int(call + layout->call_scope);
        return true;
    }
    if (offset < (__s32)cursor->wanted)
        cursor->low = middle + 1;
    else
        cursor->high = middle;
    return false;
}

/*
 * Points the cursor at the innermost scope of the call that returns to `pc`, if there is one. The
 * block holds the header of the compiled method. False for a native method's, which lists no calls.
 */
static __always_inline bool hotspot_find_scope(struct managed_walk *walk, __u64 nmethod, __u64 pc)
{
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    const union target_block *header = &walk->message.block;
    struct hotspot_cursor *cursor = &walk->hotspot;
    __u32 start = (__u32)block_int(header, layout->nmethod_calls);
    __u32 size = (__u32)block_int(header, layout->nmethod_calls_end) - start;

    cursor->scopes = block_word(header, layout->nmethod_scopes);
    cursor->metadata = nmethod + (__u32)block_int(header, layout->nmethod_metadata);
    cursor->table = nmethod + start;
    cursor->wanted = (__u32)(pc - block_word(header, layout->blob_code_start));
    cursor->low = 0;
    cursor->high = size / layout->call_size;
    repeat(MAX_CALL_SEARCH_STEPS, hotspot_narrow_calls, walk);
    return size != 0;
}
