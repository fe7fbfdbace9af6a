/*
 * One step up through HotSpot's frames on x86-64. It compiles as BPF and as host code, where it is
 * unit-tested. A step that finds a frame sets walk->code.address to its method.
 */
#pragma once

#include "bpf/abi/hotspot_number.h"
#include "bpf/hotspot_code_cache.h"
#include "bpf/unwind_step_x86_64.h"

/* An interpreted frame, around its frame pointer. */
struct interpreted_frame {
    __u64 bytecode;
    __u64 locals;
    __u64 constants;
    __u64 profile;
    __u64 mirror;
    __u64 method;
    __u64 sp_at_call; /* 0 unless it is calling another Java method */
    __u64 caller_sp;
    __u64 caller_fp; /* the frame pointer points here */
    __u64 return_address;
};

#define SCOPE_NUMBERS 3 /* also a mask, which shows the verifier an index's bounds */
#define LONGEST_METHOD 0xffff
#define FRAME_LINK_SIZE 16 /* the saved frame pointer and the return address */

/* For a frame that ends at `caller_sp` in the usual link. */
static inline bool hotspot_leave_frame(struct unwind_cursor *native, __u64 caller_sp)
{
    __u64 return_address = target_word(caller_sp - RETURN_ADDRESS_SIZE);

    native->pc = return_address - 1;
    native->sp = caller_sp;
    native->fp = caller_sp - FRAME_LINK_SIZE;
    native->fp_state = FP_HOLDS_ADDRESS;
    return return_address != 0;
}

static __always_inline enum managed_step
hotspot_step_interpreted(struct managed_walk *walk, struct unwind_cursor *native, bool is_innermost)
{
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    const struct interpreted_frame *frame = (const void *)walk->message.block.words;
    __u16 code_size = 0;

    if (!cursor_load_fp(native) || native->fp < native->sp ||
        !block_read(&walk->message.block,
                    native->fp - offsetof(struct interpreted_frame, caller_fp), sizeof(*frame)))
        return STEP_LOST;
    __u64 body = target_word(frame->method + layout->method_body);
    __u64 position = frame->bytecode - body - layout->body_size;

    /* The body may lie in a page of the class archive that the kernel has dropped. */
    if (!read_target(body + layout->body_code_size, &code_size, sizeof(code_size)))
        code_size = frame->bytecode ? LONGEST_METHOD : 0;
    /* A native method has no bytecode. A frame still being built shows its caller's pointer. */
    if (!body || (code_size != 0 && position >= code_size) || (is_innermost && frame->sp_at_call))
        return STEP_LOST;
    /* The position is in a register, and is saved only for calls. */
    walk->position = code_size == 0 || is_innermost ? POSITION_UNKNOWN : (__u32)position;
    walk->code.address = frame->method;
    walk->code.identity = 0;
    *native = (struct unwind_cursor){frame->return_address - 1, frame->caller_sp, frame->caller_fp,
                                     FP_HOLDS_VALUE};
    return STEP_FRAME;
}

/* A class can be unloaded and its place reused, but not while code compiled from it is in use. */
static inline void hotspot_found_compiled(struct managed_walk *walk, __u64 method)
{
    walk->code.address = method;
    walk->code.identity = hash_add(hash_add(0, method), walk->hotspot.compilation);
}

static inline long hotspot_take_scope_number(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    struct hotspot_cursor *cursor = &walk->hotspot;

    walk->message.block.ints[round & SCOPE_NUMBERS] = hotspot_number(
        target_word(cursor->scopes + cursor->scope), walk->layout.hotspot.format, &cursor->scope);
    return false;
}

/* A scope starts with its caller's offset, its method's index and its position, each plus one. */
static __always_inline enum managed_step hotspot_step_scope(struct managed_walk *walk)
{
    struct hotspot_cursor *cursor = &walk->hotspot;
    const __u32 *numbers = walk->message.block.ints;

    repeat(SCOPE_NUMBERS, hotspot_take_scope_number, walk);
    cursor->scope = numbers[0];
    hotspot_found_compiled(walk,
                           target_word(cursor->metadata + (numbers[1] - 1ULL) * sizeof(__u64)));
    walk->position = numbers[2] ? position_or_unknown(numbers[2] - 1) : 0;
    return numbers[1] && walk->code.address ? STEP_FRAME : STEP_LOST;
}

/* A frame that awaits deoptimization returns to a handler, and keeps its true address aside. */
static inline __u64 hotspot_return_address(const struct managed_walk *walk,
                                           const struct unwind_cursor *native)
{
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    const union target_block *header = &walk->message.block;
    __u64 address = native->pc + 1;

    if (address != block_word(header, layout->nmethod_deopt) &&
        address != block_word(header, layout->nmethod_deopt_handle))
        return address;
    return target_word(native->sp + (__u32)block_int(header, layout->nmethod_original_pc));
}

/* Compiled methods and the stubs that they call have frames of a fixed size. */
static __always_inline enum managed_step
hotspot_step_blob(struct managed_walk *walk, struct unwind_cursor *native, bool is_innermost)
{
    const struct hotspot_layout *layout = &walk->layout.hotspot;
    const union target_block *header = &walk->message.block;
    __u64 blob = hotspot_find_blob(walk, native->pc);

    if (!blob || !block_read(&walk->message.block, blob, layout->nmethod_size))
        return STEP_LOST;
    __u64 start = block_word(header, layout->blob_code_start);
    __s64 words = block_int(header, layout->blob_frame_size);
    bool is_method = block_int(header, layout->blob_header_size) == layout->nmethod_size;

    if (words <= 0 || native->pc < start || native->pc >= block_word(header, layout->blob_code_end))
        return STEP_LOST;
    if (is_innermost && native->pc - start < (__u32)block_int(header, layout->blob_frame_complete))
        return STEP_LOST;
    /* Java code calls Java code only where it has recorded a scope. */
    if (is_method && hotspot_find_scope(walk, blob, hotspot_return_address(walk, native)) &&
        !walk->hotspot.scope && walk->hotspot.is_in_java)
        return STEP_LOST;
    if (!hotspot_leave_frame(native, native->sp + (__u64)words * sizeof(__u64)))
        return STEP_LOST;

    /* Without a scope, only the method that all the rest was inlined into is certain. */
    walk->hotspot.compilation = (__u32)block_int(header, layout->nmethod_compilation);
    hotspot_found_compiled(walk, block_word(header, layout->nmethod_method));
    walk->position = POSITION_UNKNOWN;
    return is_method && !walk->hotspot.scope ? STEP_FRAME : STEP_NOTHING;
}

/*
 * Moves `native` past one physical frame, which may leave scopes for hotspot_step_scope().
 * `is_innermost` says that it was interrupted anywhere, rather than in a call.
 */
static __always_inline enum managed_step
hotspot_step(struct managed_walk *walk, struct unwind_cursor *native, bool is_innermost)
{
    struct hotspot_cursor *cursor = &walk->hotspot;

    /* The stub through which native code calls Java. */
    if (native->pc + 1 == cursor->call_stub_return) {
        cursor->is_in_java = false;
        return cursor_load_fp(native) && hotspot_leave_frame(native, native->fp + FRAME_LINK_SIZE)
                   ? STEP_NOTHING
                   : STEP_LOST;
    }
    enum managed_step step = span_holds(&cursor->interpreter, native->pc)
                                 ? hotspot_step_interpreted(walk, native, is_innermost)
                                 : hotspot_step_blob(walk, native, is_innermost);
    cursor->is_in_java = true;
    return step;
}
