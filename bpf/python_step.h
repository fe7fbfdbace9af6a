/* Steps through CPython's frames. It compiles as BPF and as host code, where it is unit-tested. */
#pragma once

#include "bpf/managed_walk.h"

#define MAX_PYTHON_THREADS 8192

/* These are the same in every supported version. */
#define OBJECT_TYPE 8
#define OBJECT_LENGTH 16
#define TYPE_DEALLOCATOR 48
#define BYTES_DATA 32
#define CODE_HEADER_SIZE 144
#define CFRAME_PREVIOUS 16
#define FIRST_SHIM_OWNER 3
#define REFERENCE_TAGS 3ULL
#define INSTRUCTION_SIZE 2

#define STRING_STATE 16 /* from the length */
#define STRING_IS_COMPACT 0x20
#define STRING_IS_ASCII 0x40
#define STRING_WIDTH(state) ((state) >> 2 & 7)

/* Whether cursor->thread is this thread's, and is running code. Sets cursor->frame. */
static inline bool python_try_thread(struct managed_walk *walk)
{
    const struct python_layout *layout = &walk->layout.python;
    struct python_cursor *cursor = &walk->python;

    cursor->frame = 0;
    if (!cursor->thread || target_word(cursor->thread + layout->thread_id) != cursor->thread_id)
        return false;
    cursor->frame = cursor->cframe = target_word(cursor->thread + layout->thread_frame);
    if (layout->thread_has_cframe)
        cursor->frame = target_word(cursor->cframe + layout->cframe_frame);
    return cursor->frame != 0;
}

static inline long python_try_next_thread(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    const struct python_layout *layout = &walk->layout.python;
    struct python_cursor *cursor = &walk->python;

    if (cursor->thread) {
        cursor->thread = target_word(cursor->thread + layout->thread_next);
    } else if (cursor->interpreter) {
        cursor->thread = target_word(cursor->interpreter + layout->interpreter_threads);
        cursor->interpreter = target_word(cursor->interpreter + layout->interpreter_next);
    } else {
        return true;
    }
    return python_try_thread(walk);
}

static inline long python_scout_ahead(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    const struct python_layout *layout = &walk->layout.python;
    struct python_cursor *cursor = &walk->python;
    union target_block *block = &walk->message.block;

    if (!block_read(block, cursor->scout, layout->frame_size))
        return true;
    if (block_byte(block, layout->frame_entry) >= FIRST_SHIM_OWNER)
        cursor->anchor = cursor->scout;
    cursor->scout = block_word(block, layout->frame_previous);
    return cursor->anchor || !cursor->scout;
}

/* Works out which native frame to wait for. */
static __always_inline void python_await_caller(struct managed_walk *walk)
{
    struct python_cursor *cursor = &walk->python;

    cursor->phase = cursor->frame ? PYTHON_WAITING : PYTHON_DONE;
    cursor->anchor = walk->layout.python.weave == WEAVE_BY_CFRAME ? cursor->cframe : 0;
    cursor->scout = cursor->frame;
    if (cursor->frame && walk->layout.python.weave == WEAVE_BY_SHIM)
        repeat(MAX_STACK_DEPTH, python_scout_ahead, walk);
}

/*
 * Finds the thread's innermost frame. It goes by the interpreters' own lists, which hold with any C
 * library and whoever has the GIL. `thread_id` is what pthread_self() gives.
 */
static __always_inline void python_start(struct managed_walk *walk, __u64 thread_id)
{
    struct python_cursor *cursor = &walk->python;

    cursor->thread_id = thread_id;
    if (!python_try_thread(walk)) {
        cursor->thread = 0;
        cursor->interpreter = target_word(walk->layout.python.interpreters);
        repeat(MAX_PYTHON_THREADS, python_try_next_thread, walk);
    }
    python_await_caller(walk);
}

static inline bool python_is_in_loop(const struct managed_walk *walk, __u64 pc)
{
    return span_holds(&walk->layout.python.loop, pc) ||
           span_holds(&walk->layout.python.cold_loop, pc);
}

/* Whether the next Python frames belong to the native one at `pc`, which spans [sp, caller_sp). */
static inline bool python_is_due(const struct managed_walk *walk, __u64 pc, __u64 sp,
                                 __u64 caller_sp)
{
    __u64 anchor = walk->python.anchor;

    return anchor ? sp <= anchor && anchor < caller_sp : python_is_in_loop(walk, pc);
}

/* A program that embeds Python may have its own copy of the type. */
static inline bool python_is_code_type(const struct python_layout *layout, __u64 type)
{
    if (type == layout->code_type)
        return true;
    __u64 deallocator = target_word(type + TYPE_DEALLOCATOR);
    return deallocator && deallocator == target_word(layout->code_type + TYPE_DEALLOCATOR);
}

/* Turns a span that points at a str object into one of its characters. */
static __always_inline void python_open_string(struct managed_walk *walk, struct code_span *span)
{
    union target_block *block = &walk->message.block;
    __u64 header = walk->layout.python.ascii_size;

    span->size = 0;
    if (!block_read(block, span->address + OBJECT_LENGTH, STRING_STATE + 1))
        return;
    __u8 state = block_byte(block, STRING_STATE);
    __u64 size = block_word(block, 0) * STRING_WIDTH(state);

    span->address += state & STRING_IS_ASCII ? header : walk->layout.python.unicode_size;
    span->width = STRING_WIDTH(state);
    if (state & STRING_IS_COMPACT)
        span->size = size < LONGEST_CODE_TEXT ? (__u32)size : LONGEST_CODE_TEXT;
}

/* Finds the contents of the objects that a step has left in the parts of walk->code. */
static __always_inline void python_describe(struct managed_walk *walk)
{
    struct code_source *code = &walk->code;
    __u64 lines = code->parts[PART_LINES].address;
    __u64 size = target_word(lines + OBJECT_LENGTH);

    code->format = walk->layout.python.format;
    code->is_unread = false;
    code->parts[PART_CLASS] = (struct code_span){0};
    code->parts[PART_LINES] = (struct code_span){
        lines + BYTES_DATA, size < LONGEST_LINE_TABLE ? (__u32)size : LONGEST_LINE_TABLE, 0};
    python_open_string(walk, &code->parts[PART_NAME]);
    python_open_string(walk, &code->parts[PART_FILE]);
}

/*
 * Adds a part's contents to the identity. A read costs more than all else, so it makes just one,
 * before it knows the length. Where that won't do, there is no identity.
 */
static inline long python_witness(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    union target_block *block = &walk->message.block;
    struct code_source *code = &walk->code;
    __u64 object = code->parts[round % CODE_PARTS].address;
    bool is_string = round != PART_LINES;

    if (round == PART_CLASS)
        return false;
    if (!block_read(block, object + OBJECT_LENGTH, SAMPLE_BYTES) ||
        (is_string && !(block_byte(block, STRING_STATE) & STRING_IS_ASCII))) {
        code->identity = 0;
        return true;
    }
    __u64 header = (is_string ? walk->layout.python.ascii_size : BYTES_DATA) - OBJECT_LENGTH;
    code->identity = hash_add_block(code->identity ^ object, block, header + block_word(block, 0));
    return false;
}

static __always_inline enum managed_step python_identify(struct managed_walk *walk, __u64 address)
{
    const struct python_layout *layout = &walk->layout.python;
    union target_block *block = &walk->message.block;
    struct code_source *code = &walk->code;

    if (!block_read(block, address, CODE_HEADER_SIZE) ||
        !python_is_code_type(layout, block_word(block, OBJECT_TYPE)))
        return STEP_LOST;
    __u32 version = layout->code_version ? (__u32)block_int(block, layout->code_version) : 0;

    code->first_line = block_int(block, layout->code_first_line);
    code->parts[PART_NAME].address = block_word(block, layout->code_name);
    code->parts[PART_FILE].address = block_word(block, layout->code_file);
    code->parts[PART_LINES].address = block_word(block, layout->code_lines);
    /* From 3.13 such a frame checks what __init__ returned. Tracebacks leave it out, too. */
    if (code->first_line == 0 && code->parts[PART_NAME].address == code->parts[PART_FILE].address)
        return STEP_NOTHING;

    /* Freed code, and its strings too, often have successors at the very same addresses. */
    code->identity = hash_add(hash_add(0, address), (__u64)version << 32 | (__u32)code->first_line);
    if (version == 0)
        repeat(CODE_PARTS, python_witness, walk);
    return STEP_FRAME;
}

/* In the unit of the line table. A frame that has yet to start stands just before its code. */
static inline __u32 python_position(const struct python_layout *layout,
                                    const union target_block *frame, __u64 code)
{
    __s64 position = block_int(frame, layout->frame_instruction);

    if (layout->code_instructions != 0) {
        __u64 into =
            block_word(frame, layout->frame_instruction) - code - layout->code_instructions;
        position = (__s64)((into + INSTRUCTION_SIZE) / INSTRUCTION_SIZE) - 1;
    }
    return position == -1 ? 0 : position_or_unknown((__u64)position);
}

/* Identifies the next frame and moves past it. If that was its native frame's last, it waits. */
static __always_inline enum managed_step python_step(struct managed_walk *walk)
{
    const struct python_layout *layout = &walk->layout.python;
    struct python_cursor *cursor = &walk->python;
    union target_block *block = &walk->message.block;

    if (!block_read(block, cursor->frame, layout->frame_size))
        return STEP_LOST;
    __u64 code = block_word(block, layout->frame_code) & ~REFERENCE_TAGS;
    __u8 entry = block_byte(block, layout->frame_entry);
    bool is_shim = layout->weave == WEAVE_BY_SHIM && entry >= FIRST_SHIM_OWNER;
    bool is_entry = layout->weave == WEAVE_BY_CFRAME && entry;

    walk->position = python_position(layout, block, code);
    cursor->frame = block_word(block, layout->frame_previous);
    if (is_entry)
        cursor->cframe = target_word(cursor->cframe + CFRAME_PREVIOUS);
    if (is_shim || is_entry || layout->weave == WEAVE_BY_ADDRESS || !cursor->frame)
        python_await_caller(walk);
    return is_shim ? STEP_NOTHING : python_identify(walk, code);
}
