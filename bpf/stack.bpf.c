// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Walks a user stack by the .eh_frame rules that user space has published, and
 * weaves in the frames of Python and the JVM.
 */
#include "bpf/stack.h"

#include "bpf/code_tables.h"
#include "bpf/python_step.h"

#include <bpf/bpf_core_read.h>

#define RULE_CACHE_BITS 16
#define MAX_PENDING_RETURNS 16

/* Some steps pass a frame of a runtime's own, and record nothing. */
#define MAX_STEPS (3 * MAX_STACK_DEPTH)

/* A native stack is cut this much sooner, rather than crowd out all Python frames. */
#define ROOM_FOR_PYTHON 32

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

    const struct unwind_rule *rule = module_find_rule(module, address);
    if (!rule)
        return ENDING_TABLE_MISSING;
    walk->rule = *rule;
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
    walk->frame = FRAME_OUTSIDE_MODULES | (pc & ~FRAME_MANAGED);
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

static __always_inline void record_frame(struct site_message *site, __u64 frame)
{
    site->frames[site->depth % MAX_STACK_DEPTH] = frame;
    site->depth++;
    site->key.stack_hash = hash_add(site->key.stack_hash, frame);
}

static __always_inline void record_managed_frame(struct stack_walk *walk, bool is_python)
{
    __u64 number = code_recall(&walk->managed);

    if (number == 0) {
        is_python ? python_read_code(&walk->managed) : hotspot_read_method(&walk->managed);
        number = code_number(&walk->managed);
    }
    record_frame(&walk->site,
                 FRAME_MANAGED | number << FRAME_POSITION_BITS | walk->managed.position);
}

/* Tells the Python walk of the native frame at `pc`, which the cursor has just left from `sp`. */
__noinline int stack_alert_python(struct stack_walk *walk, __u64 pc, __u64 sp)
{
    if (!walk)
        return 0;
    struct managed_walk *managed = &walk->managed;
    struct python_cursor *python = &managed->python;
    struct site_message *site = &walk->site;

    if (site->ending == ENDING_NOT_YET && python->frames_found == 0 &&
        site->depth >= MAX_STACK_DEPTH - ROOM_FOR_PYTHON)
        site->ending = ENDING_TOO_DEEP;
    /* A thread whose whole stack is outside the interpreter is spared the search. */
    if (python->phase == PYTHON_UNSOUGHT &&
        (span_holds(&managed->layout.python.text, pc) ||
         (site->ending != ENDING_NOT_YET && site->ending != ENDING_COMPLETE)))
        python_find_frames(managed);

    __u64 caller_sp = walk->rule.cfa == CFA_SIGNAL_FRAME ? sp : walk->cursor.sp;
    if (python->phase == PYTHON_WAITING && python_is_due(managed, pc, sp, caller_sp))
        python->phase = PYTHON_DUE;
    else if (python->phase == PYTHON_DONE && python->frames_found == 0 &&
             python_is_in_loop(managed, pc))
        managed->is_lost = true;
    return 0;
}

static __always_inline void take_python_frame(struct stack_walk *walk)
{
    struct managed_walk *managed = &walk->managed;
    int step = python_next_frame(managed);

    if (step == STEP_FRAME) {
        managed->python.frames_found++;
        record_managed_frame(walk, true);
    } else if (step == STEP_LOST) {
        managed->python.phase = PYTHON_DONE;
        managed->python.thread = 0;
        managed->is_lost = true;
    }
}

/* False if the JVM can make nothing of the frame either. */
static __always_inline bool take_jvm_frame(struct stack_walk *walk)
{
    int step = hotspot_next_frame(&walk->managed, &walk->cursor, (int)walk->is_interrupted);

    if (step == STEP_FRAME)
        record_managed_frame(walk, false);
    return step != STEP_LOST;
}

static __always_inline void take_machine_frame(struct stack_walk *walk)
{
    struct managed_walk *managed = &walk->managed;

    see_past_trampoline(walk);
    __u64 pc = walk->cursor.pc;
    __u64 sp = walk->cursor.sp;

    walk->frame = FRAME_OUTSIDE_MODULES | (pc & ~FRAME_MANAGED);
    walk->site.ending = managed->hotspot.is_in_java ? ENDING_UNKNOWN_CODE : find_rule(walk);
    if (walk->site.ending == ENDING_UNKNOWN_CODE && managed->layout.hotspot.code_heaps &&
        take_jvm_frame(walk)) {
        walk->site.ending = ENDING_NOT_YET;
        walk->is_interrupted = false;
        return;
    }
    record_frame(&walk->site, walk->frame);
    if (walk->site.ending == ENDING_NOT_YET)
        walk->site.ending = cursor_step(&walk->cursor, &walk->rule);
    walk->is_interrupted = walk->rule.cfa == CFA_SIGNAL_FRAME;
    if (managed->layout.python.interpreters)
        stack_alert_python(walk, pc, sp);
}

/* Python frames that are left when the native stack ends, as when it is cut, come after it. */
static long take_step(__u32 step, struct walk_context *context)
{
    struct stack_walk *walk = context->walk;
    bool has_ended = walk->site.ending != ENDING_NOT_YET;
    __u32 phase = walk->managed.python.phase;
    bool is_python = phase == PYTHON_DUE || (has_ended && phase == PYTHON_WAITING);

    if (has_ended && !is_python)
        return 1;
    if (walk->site.depth >= MAX_STACK_DEPTH) {
        walk->site.ending = ENDING_TOO_DEEP;
        return 1;
    }
    if (is_python)
        take_python_frame(walk);
    else
        take_machine_frame(walk);
    return 0;
}

static __always_inline void choose_runtimes(struct stack_walk *walk,
                                            const struct worker_state *worker)
{
    struct managed_walk *managed = &walk->managed;
    __u32 id = walk->layout.id;
    const struct runtime_layout *layout =
        walk->layout.has_runtime ? bpf_map_lookup_elem(&runtimes, &id) : NULL;

    managed->layout.python.interpreters = 0;
    managed->layout.hotspot.code_heaps = 0;
    if (layout)
        managed->layout = *layout;
    managed->pid = worker->pid;
    managed->space = worker->space;
    managed->is_lost = false;
    managed->python.phase = PYTHON_UNSOUGHT;
    managed->python.frames_found = 0;
    managed->hotspot.is_loaded = false;
    managed->hotspot.is_in_java = false;
    managed->hotspot.scope = 0;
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
    choose_runtimes(walk, worker);
    walk->is_interrupted = true;
    walk->trampoline = trampoline_address();
    site->depth = 0;
    site->ending = ENDING_NOT_YET;
    site->key.stack_hash = GOLDEN_RATIO_64;
    bpf_loop(MAX_STEPS, take_step, &context, 0);

    if (site->ending == ENDING_NOT_YET)
        site->ending = ENDING_TOO_DEEP;
    if (site->ending == ENDING_NO_RULE && is_at_stack_origin(walk->cursor.sp))
        site->ending = ENDING_COMPLETE;
    if (site->ending == ENDING_COMPLETE && walk->managed.is_lost)
        site->ending = ENDING_RUNTIME_LOST;
    site->key.stack_hash = hash_add(site->key.stack_hash, site->ending);
    return 0;
}
