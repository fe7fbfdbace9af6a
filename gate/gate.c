/*
 * The code that runs inside a target, in front of its allocator. It has no C library,
 * makes no system call and takes no lock. It reports by calling two empty functions,
 * on which memwatch has uprobes; without those it only passes calls on.
 */
#include "gate/arch_x86_64.h"
#include "gate/blocks.h"
#include "gate/sampler.h"

#define ARGUMENTS a1, a2, a3, a4, a5, hook
#define TAIL_CALL __attribute__((musttail)) return
#define LOCAL __attribute__((visibility("hidden")))
#define SLOW __attribute__((noinline, cold))

extern LOCAL struct gate_memory gate_memory;

/* `frame` holds the caller's frame pointer, and then the return address. */
LOCAL void gate_sampled(uint64_t block, uint64_t size, uint64_t weight, uint64_t frame,
                        uint64_t interval);
LOCAL void gate_released(uint64_t block, enum gate_release step);
GATE_PROBE_SITE(gate_sampled);
GATE_PROBE_SITE(gate_released);

gate_function gate_malloc, gate_inner_malloc, gate_new, gate_call, gate_free;

/* The kernel takes its breakpoint out however memwatch ends. */
static bool is_watched(void)
{
    return *(const volatile uint8_t *)gate_sampled != GATE_UNPROBED_BYTE;
}

static struct gate_thread *this_thread(void)
{
    return &gate_memory.threads[address_hash(gate_thread_pointer(), GATE_THREAD_BITS)];
}

static void pay_since(uint64_t start)
{
    uint64_t now = gate_cycles();

    gate_memory.paid_until =
        sampler_pay(gate_memory.paid_until, now, now - start, gate_memory.settings.pace);
}

static uint64_t interval_at(uint64_t now)
{
    uint64_t paid_until = __atomic_load_n(&gate_memory.paid_until, __ATOMIC_RELAXED);

    return sampler_interval(gate_memory.settings, paid_until > now ? paid_until - now : 0,
                            gate_memory.blocks.small_count);
}

static SLOW void look_closer(struct gate_thread *thread, uint64_t block, uint64_t size,
                             uint64_t frame)
{
    if (!is_watched()) {
        thread->interval = thread->countdown = 0;
        return;
    }
    uint64_t start = gate_cycles();
    uint64_t interval = interval_at(start);

    if (block == 0) {
        gate_sampled(0, size, 0, frame, interval);
        return;
    }
    if (thread->interval == 0) {
        thread->random += start ^ frame << 16;
        sampler_arm(thread, interval);
    }
    uint64_t weight = sampler_weigh(thread, size);
    sampler_arm(thread, interval);
    if (weight == 0)
        return;
    blocks_add(&gate_memory.blocks, block, size >= GATE_LARGE_BYTES);
    gate_sampled(block, size, weight, frame, interval);
    if (size < GATE_LARGE_BYTES)
        pay_since(start);
}

/* A failed call has no block. */
static inline void count_result(struct gate_thread *thread, uint64_t block, uint64_t size,
                                uint64_t frame)
{
    if (block == 0 ? size != 0 : !sampler_lets_pass(thread, size))
        look_closer(thread, block, size, frame);
}

/* Before the allocator has the block, since another thread may get its address at once. */
static SLOW enum removal release(uint64_t block, enum gate_release step)
{
    enum removal removal = blocks_remove(&gate_memory.blocks, block);

    if (removal != REMOVED_NOTHING) {
        uint64_t start = gate_cycles();

        gate_released(block, step);
        if (removal == REMOVED_SMALL)
            pay_since(start);
    }
    return removal;
}

/* Only the outermost call counts, or a block would get two chances. */
static inline bool is_nested(const struct gate_thread *thread, uint64_t frame)
{
    return gate_is_beneath(thread->outer_frame, frame);
}

__attribute__((noinline)) uint64_t gate_malloc(GATE_PARAMETERS)
{
    uint64_t frame = (uint64_t)__builtin_frame_address(0);
    struct gate_thread *thread = this_thread();

    if (__builtin_expect(is_nested(thread, frame), 0))
        TAIL_CALL hook->original(ARGUMENTS);
    thread->outer_frame = frame;
    uint64_t block = hook->original(ARGUMENTS);
    thread->outer_frame = 0;
    count_result(thread, block, a1, frame);
    return block;
}

/* For one that calls no hooked function: a block that is not sampled then needs no way back. */
uint64_t gate_inner_malloc(GATE_PARAMETERS)
{
    struct gate_thread *thread = this_thread();

    if (__builtin_expect(
            thread->outer_frame == 0 && a1 < GATE_LARGE_BYTES && sampler_lets_pass(thread, a1), 1))
        TAIL_CALL hook->original(ARGUMENTS);
    TAIL_CALL gate_malloc(ARGUMENTS);
}

static uint64_t argument(const uint64_t *arguments, uint8_t number)
{
    return arguments[number % 4];
}

static uint64_t requested_size(const uint64_t *arguments, struct call_shape shape)
{
    uint64_t size = argument(arguments, shape.size_arg);

    if (shape.count_arg &&
        __builtin_mul_overflow(size, argument(arguments, shape.count_arg), &size))
        return UINT64_MAX;
    return size;
}

/*
 * The target's unwinder does not know this code, so no exception may pass through it.
 * The twin that can't throw goes first, and if that fails the gate steps aside.
 */
uint64_t gate_new(GATE_PARAMETERS)
{
    uint64_t frame = (uint64_t)__builtin_frame_address(0);
    struct gate_thread *thread = this_thread();

    if (!is_nested(thread, frame)) {
        thread->outer_frame = frame;
        uint64_t block = hook->nothrow(ARGUMENTS);
        thread->outer_frame = 0;
        count_result(thread, block, hook->shape.count_arg ? a1 * a2 : a1, frame);
        if (block != 0)
            return block;
    }
    TAIL_CALL hook->original(ARGUMENTS);
}

static uint64_t resulting_block(const uint64_t *arguments, struct call_shape shape, uint64_t size,
                                uint64_t result)
{
    if (shape.action == CALL_RESIZE_IN_PLACE)
        return result >= size ? argument(arguments, shape.block_arg) : 0;
    if (shape.out_arg == 0)
        return result;
    return (uint32_t)result == 0 ? *(const uint64_t *)argument(arguments, shape.out_arg) : 0;
}

static SLOW void settle_old_block(uint64_t old, enum removal removal, bool is_kept)
{
    if (is_kept)
        blocks_add(&gate_memory.blocks, old, removal == REMOVED_LARGE);
    gate_released(old, is_kept ? GATE_KEPT : GATE_MOVED);
}

/* Any function that allocates or resizes, by its shape. */
uint64_t gate_call(GATE_PARAMETERS)
{
    uint64_t frame = (uint64_t)__builtin_frame_address(0);
    struct gate_thread *thread = this_thread();
    const uint64_t arguments[] = {0, a1, a2, a3};
    uint64_t size = requested_size(arguments, hook->shape);
    uint64_t old = argument(arguments, hook->shape.block_arg);
    bool is_outermost = !is_nested(thread, frame);
    enum removal removal = REMOVED_NOTHING;

    if (old != 0 && blocks_may_hold(&gate_memory.blocks, old))
        removal = release(old, GATE_MOVING);
    else if (!is_outermost)
        TAIL_CALL hook->original(ARGUMENTS);
    if (is_outermost)
        thread->outer_frame = frame;
    uint64_t result = hook->original(ARGUMENTS);
    uint64_t block = resulting_block(arguments, hook->shape, size, result);

    /* No block for no bytes is not a failure: that is how realloc(p, 0) frees. */
    if (removal != REMOVED_NOTHING)
        settle_old_block(old, removal, block == 0 && size != 0);
    if (is_outermost)
        thread->outer_frame = 0;
    if (is_outermost && (block != 0 || hook->shape.action != CALL_RESIZE_IN_PLACE))
        count_result(thread, block, size, frame);
    return result;
}

static SLOW uint64_t free_if_sampled(GATE_PARAMETERS)
{
    release(a1, GATE_FREED);
    TAIL_CALL hook->original(ARGUMENTS);
}

uint64_t gate_free(GATE_PARAMETERS)
{
    if (__builtin_expect(blocks_may_hold(&gate_memory.blocks, a1), 0))
        TAIL_CALL free_if_sampled(ARGUMENTS);
    TAIL_CALL hook->original(ARGUMENTS);
}
