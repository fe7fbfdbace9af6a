// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Walks a user stack by the .eh_frame rules that user space has published. */
#include "bpf/stack.h"

#include "bpf/code_tables.h"

#include <bpf/bpf_core_read.h>

#define RULE_CACHE_BITS 16
#define MAX_PENDING_RETURNS 16
#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

/* Start-up code often has no rules. This close to the stack's origin, nothing can be above it. */
#define STACK_ORIGIN_SLACK 64

/*
 * Spares the two searches for a return address that was seen before. All CPUs
 * write it without a lock: `check` covers the key and both values, so a torn
 * entry reads as a miss.
 */
struct cached_rule {
    __u64 check;
    __u64 frame;
    __u64 rule_bits;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1 << RULE_CACHE_BITS);
    __type(key, __u32);
    __type(value, struct cached_rule);
} rule_cache SEC(".maps");

struct walk_context {
    struct stack_walk *walk;
};

static __u64 hash_add(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * GOLDEN_RATIO_64;
    return (hash ^ (hash >> 32)) * GOLDEN_RATIO_64;
}

/* Sets walk->frame and walk->rule from the tables. Global, so that it is verified only once. */
__noinline int stack_search_rule(struct stack_walk *walk)
{
    if (!walk)
        return ENDING_UNKNOWN_CODE;
    __u64 pc = walk->cursor.pc;
    const struct code_region *region = layout_find_region(&walk->layout, pc, pc + 1);
    if (!region)
        return ENDING_UNKNOWN_CODE;

    __u32 module = region->module;
    __u32 address = pc - region->bias;
    walk->frame = (__u64)module << FRAME_ADDRESS_BITS | address;

    const struct unwind_row *row = module_find_row(module, address);
    if (!row)
        return ENDING_TABLE_MISSING;
    walk->rule = row->rule;
    return ENDING_NOT_YET;
}

static __u64 cache_check(__u64 key, const struct stack_walk *walk)
{
    return hash_add(key ^ walk->frame, walk->rule_bits << 1 | walk->rule_bits >> 63) | 1;
}

static __always_inline enum stack_ending find_rule(struct stack_walk *walk)
{
    __u64 pc = walk->cursor.pc;
    __u64 key = hash_add(walk->layout.id * GOLDEN_RATIO_64, pc);
    __u32 index = key >> (64 - RULE_CACHE_BITS);
    volatile struct cached_rule *cached = bpf_map_lookup_elem(&rule_cache, &index);
    bool trusted = cached && (pc < walk->distrust_start || pc >= walk->distrust_end);

    if (trusted) {
        walk->frame = cached->frame;
        walk->rule_bits = cached->rule_bits;
        if (cached->check == cache_check(key, walk))
            return ENDING_NOT_YET;
    }
    walk->frame = FRAME_OUTSIDE_MODULES | pc;
    if (!trusted)
        return ENDING_UNKNOWN_CODE;

    enum stack_ending ending = stack_search_rule(walk);
    if (ending == ENDING_NOT_YET) {
        cached->frame = walk->frame;
        cached->rule_bits = walk->rule_bits;
        cached->check = cache_check(key, walk);
    }
    return ending;
}

__noinline int read_return_address(__u64 sp, __u64 *address)
{
    __u64 word = 0;
    if (!address)
        return 0;

    read_target_word(sp, &word);
    *address = word;
    if (word != trampoline_address())
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct return_instance *pending = BPF_CORE_READ(task, utask, return_instances);
    for (int i = 0; pending && i < MAX_PENDING_RETURNS; i++) {
        if (BPF_CORE_READ(pending, stack) == sp) {
            *address = BPF_CORE_READ(pending, orig_ret_vaddr);
            break;
        }
        pending = BPF_CORE_READ(pending, next);
    }
    return 0;
}

static __always_inline void see_past_trampoline(struct stack_walk *walk)
{
    struct unwind_cursor *cursor = &walk->cursor;

    if (cursor->pc + 1 != walk->trampoline)
        return;
    read_return_address(cursor->sp - RETURN_ADDRESS_SIZE, &cursor->pc);
    cursor->pc--;
}

static long walk_one_frame(__u32 step, struct walk_context *context)
{
    struct stack_walk *walk = context->walk;
    struct site_message *site = &walk->site;

    see_past_trampoline(walk);
    enum stack_ending ending = find_rule(walk);
    __u64 depth = site->depth;

    if (depth >= MAX_STACK_DEPTH)
        return 1;
    site->frames[depth] = walk->frame;
    site->depth = depth + 1;
    site->key.stack_hash = hash_add(site->key.stack_hash, walk->frame);

    if (ending == ENDING_NOT_YET)
        ending = cursor_step(&walk->cursor, &walk->rule);
    if (ending == ENDING_NOT_YET)
        return 0;
    site->ending = ending;
    return 1;
}

static void choose_layout(struct stack_walk *walk, const struct worker_state *worker)
{
    __u32 space = worker->space;
    const struct layout_ref *layout = bpf_map_lookup_elem(&layouts, &space);

    walk->layout = layout ? *layout : (struct layout_ref){};
    bool is_current = walk->layout.code_epoch == worker->code_epoch;
    walk->distrust_start = is_current ? 0 : worker->new_code_start;
    walk->distrust_end = is_current ? 0 : worker->new_code_end;
}

static bool is_at_stack_origin(__u64 sp)
{
    return bpf_get_current_task_btf()->mm->start_stack - sp <= STACK_ORIGIN_SLACK;
}

__noinline int stack_capture(struct stack_walk *walk, const struct worker_state *worker)
{
    if (!walk || !worker)
        return 0;
    struct walk_context context = {walk};
    struct site_message *site = &walk->site;

    choose_layout(walk, worker);
    walk->trampoline = trampoline_address();
    site->depth = 0;
    site->ending = ENDING_TOO_DEEP;
    site->key.stack_hash = GOLDEN_RATIO_64;
    bpf_loop(MAX_STACK_DEPTH, walk_one_frame, &context, 0);

    if (site->ending == ENDING_NO_RULE && is_at_stack_origin(walk->cursor.sp))
        site->ending = ENDING_COMPLETE;
    site->key.stack_hash = hash_add(site->key.stack_hash, site->ending);
    return 0;
}
