/* The BPF unwinder's step, on a made-up stack. */
#include "tests/unit/unit.h"

#include "bpf/unwind_step_x86_64.h"

enum { BASE = 0x7000, WORDS = 64 };

static __u64 memory[WORDS];
static int reads;

static bool read_target_word(__u64 address, __u64 *word)
{
    reads++;
    if (address < BASE || address >= BASE + sizeof(memory))
        return false;
    *word = memory[(address - BASE) / sizeof(*word)];
    return true;
}

static void put(__u64 offset, __u64 word)
{
    memory[offset / sizeof(word)] = word;
}

static enum stack_ending step(struct unwind_cursor *cursor, struct unwind_rule rule)
{
    return cursor_step(cursor, &rule);
}

static void saved_frame_pointer_is_read_only_when_needed(void **state)
{
    struct unwind_cursor cursor = {.sp = BASE, .fp = 0xbad};

    put(16, BASE + 96);
    put(24, 0x401001);
    put(104, 0x402001);
    reads = 0;
    assert_int_equal(step(&cursor, (struct unwind_rule){32, -16, CFA_SP_PLUS, FP_AT_CFA_PLUS}),
                     ENDING_NOT_YET);
    assert_int_equal(reads, 1);
    assert_int_equal(cursor.pc, 0x401000);
    assert_int_equal(cursor.sp, BASE + 32);

    assert_int_equal(step(&cursor, (struct unwind_rule){16, 0, CFA_FP_PLUS, FP_UNCHANGED}),
                     ENDING_NOT_YET);
    assert_int_equal(cursor.pc, 0x402000);
    assert_int_equal(cursor.sp, BASE + 112);
}

static void realigned_frame_is_found_through_memory(void **state)
{
    struct unwind_cursor cursor = {.sp = BASE, .fp = BASE + 64};

    put(56, BASE + 200);
    put(64, 0x1234);
    put(192, 0x403001);
    assert_int_equal(step(&cursor, (struct unwind_rule){-8, 0, CFA_AT_FP_PLUS, FP_AT_FP_PLUS}),
                     ENDING_NOT_YET);
    assert_int_equal(cursor.pc, 0x403000);
    assert_true(cursor_load_fp(&cursor));
    assert_int_equal(cursor.fp, 0x1234);
}

static void interrupted_instruction_is_not_a_return_address(void **state)
{
    struct unwind_cursor cursor = {.sp = BASE};

    put(SIGNAL_CONTEXT_PC, 0x404000);
    put(SIGNAL_CONTEXT_SP, 0x9000);
    assert_int_equal(step(&cursor, (struct unwind_rule){.cfa = CFA_SIGNAL_FRAME}), ENDING_NOT_YET);
    assert_int_equal(cursor.pc, 0x404000);
    assert_int_equal(cursor.sp, 0x9000);
}

static void each_dead_end_has_its_reason(void **state)
{
    struct unwind_cursor cursor = {.sp = BASE, .fp = BASE, .fp_state = FP_HOLDS_NOTHING};

    put(0, 0);
    assert_int_equal(step(&cursor, (struct unwind_rule){.cfa = CFA_NO_RULE}), ENDING_NO_RULE);
    assert_int_equal(step(&cursor, (struct unwind_rule){.cfa = CFA_UNSUPPORTED}),
                     ENDING_UNSUPPORTED_RULE);
    assert_int_equal(step(&cursor, (struct unwind_rule){.cfa = CFA_OUTERMOST}), ENDING_COMPLETE);
    assert_int_equal(step(&cursor, (struct unwind_rule){8, .cfa = CFA_SP_PLUS}), ENDING_COMPLETE);
    assert_int_equal(step(&cursor, (struct unwind_rule){16, .cfa = CFA_FP_PLUS}),
                     ENDING_UNREADABLE);
    assert_int_equal(step(&cursor, (struct unwind_rule){1 << 20, .cfa = CFA_SP_PLUS}),
                     ENDING_UNREADABLE);
}

RUN_TESTS(TEST(saved_frame_pointer_is_read_only_when_needed),
          TEST(realigned_frame_is_found_through_memory),
          TEST(interrupted_instruction_is_not_a_return_address), TEST(each_dead_end_has_its_reason))
