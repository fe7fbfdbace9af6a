/* The BPF walk through CPython's frames, on a made-up interpreter. */
#include "tests/unit/made_up_memory.h"

#include "bpf/python_step.h"

enum {
    INTERPRETERS = BASE,
    CODE_TYPE = BASE + 0x100,
    INTERPRETER = BASE + 0x200,
    THREADS = BASE + 0x400,
    FRAMES = BASE + 0x1000,
    CODES = BASE + 0x4000,
    NATIVE_STACK = BASE + 0xc000,
    LOOP = 0x400000,
    THREAD_ID = 77,
};

#define THREAD(index) (THREADS + (index)*0x100ULL)
#define FRAME(index) (FRAMES + (index)*0x100ULL)
#define CODE(index) (CODES + (index)*0x800ULL)

static const struct python_layout LAYOUT = {
    .interpreters = INTERPRETERS,
    .code_type = CODE_TYPE,
    .loop = {LOOP, 0x100},
    .cold_loop = {LOOP + 0x1000, 0x100},
    .interpreter_threads = 16,
    .thread_next = 8,
    .thread_id = 152,
    .thread_frame = 56,
    .frame_size = 72,
    .frame_previous = 8,
    .frame_code = 0,
    .frame_instruction = 56,
    .frame_entry = 70,
    .code_name = 128,
    .code_file = 112,
    .code_lines = 136,
    .code_first_line = 68,
    .code_instructions = 192,
    .ascii_size = 40,
    .unicode_size = 56,
    .format = CODE_PYTHON_3_11,
};

static struct managed_walk walk;

static void put_string(__u64 address, const char *text)
{
    put_word(address + OBJECT_LENGTH, strlen(text));
    put(address + OBJECT_LENGTH + STRING_STATE, __u8, STRING_IS_COMPACT | STRING_IS_ASCII | 1 << 2);
    put_bytes(address + LAYOUT.ascii_size, text, strlen(text) + 1);
}

static void put_code(__u64 code, const char *name, const char *file, const char *lines)
{
    put_word(code + OBJECT_TYPE, CODE_TYPE);
    put(code + LAYOUT.code_first_line, __s32, 1);
    put_word(code + LAYOUT.code_name, code + 0x200);
    put_word(code + LAYOUT.code_file, code + 0x400);
    put_word(code + LAYOUT.code_lines, code + 0x600);
    put_string(code + 0x200, name);
    put_string(code + 0x400, file);
    put_word(code + 0x600 + OBJECT_LENGTH, strlen(lines));
    put_bytes(code + 0x600 + BYTES_DATA, lines, strlen(lines) + 1);
}

static void put_frame(__u64 frame, __u64 code, int position, __u8 entry, __u64 previous)
{
    put_word(frame + LAYOUT.frame_code, code);
    put_word(frame + LAYOUT.frame_instruction, code + LAYOUT.code_instructions + position * 2LL);
    put(frame + LAYOUT.frame_entry, __u8, entry);
    put_word(frame + LAYOUT.frame_previous, previous);
}

static void put_thread(__u64 thread, __u64 id, __u64 frame, __u64 next)
{
    put_word(thread + LAYOUT.thread_id, id);
    put_word(thread + LAYOUT.thread_frame, frame);
    put_word(thread + LAYOUT.thread_next, next);
}

/* One thread in one frame. */
static void reset(enum python_weave weave)
{
    memset(memory, 0, sizeof(memory));
    walk = (struct managed_walk){.layout.python = LAYOUT};
    walk.layout.python.weave = weave;
    put_word(INTERPRETERS, INTERPRETER);
    put_word(INTERPRETER + LAYOUT.interpreter_threads, THREAD(0));
    put_thread(THREAD(0), THREAD_ID, FRAME(0), 0);
    put_code(CODE(0), "inner", "job.py", "abc");
    put_code(CODE(1), "outer", "job.py", "de");
    put_frame(FRAME(0), CODE(0), 5, 0, 0);
}

static void assert_next_frame(const char *name, __u32 position)
{
    assert_int_equal(python_step(&walk), STEP_FRAME);
    python_describe(&walk);
    assert_span(&walk.code.parts[PART_NAME], name);
    assert_span(&walk.code.parts[PART_FILE], "job.py");
    assert_int_equal(walk.position, position);
}

static __u64 first_identity(void)
{
    python_start(&walk, THREAD_ID);
    assert_int_equal(python_step(&walk), STEP_FRAME);
    return walk.code.identity;
}

static void the_thread_is_the_one_with_its_id_and_a_frame(void **state)
{
    reset(WEAVE_BY_ADDRESS);
    put_thread(THREAD(0), THREAD_ID, 0, THREAD(1)); /* made for a thread that has yet to start */
    put_thread(THREAD(1), THREAD_ID + 1, FRAME(1), 0);
    put_word(INTERPRETER + LAYOUT.interpreter_next, INTERPRETER + 0x100);
    put_word(INTERPRETER + 0x100 + LAYOUT.interpreter_threads, THREAD(2));
    put_thread(THREAD(2), THREAD_ID, FRAME(0), 0);

    python_start(&walk, THREAD_ID);
    assert_int_equal(walk.python.frame, FRAME(0));
    python_start(&walk, THREAD_ID + 1);
    assert_int_equal(walk.python.frame, FRAME(1));
    python_start(&walk, THREAD_ID + 2);
    assert_int_equal(walk.python.phase, PYTHON_DONE);
}

static void lists_that_go_round_in_circles_end(void **state)
{
    reset(WEAVE_BY_SHIM);
    put_thread(THREAD(0), THREAD_ID, FRAME(0), THREAD(0));
    put_frame(FRAME(0), CODE(0), 0, 0, FRAME(0));

    python_start(&walk, THREAD_ID + 1);
    assert_int_equal(walk.python.phase, PYTHON_DONE);
    python_start(&walk, THREAD_ID);
    assert_int_equal(walk.python.anchor, 0);
}

static void frames_belong_to_the_native_frame_that_holds_their_shim(void **state)
{
    reset(WEAVE_BY_SHIM);
    put_frame(FRAME(0), CODE(0), 5, 0, FRAME(1));
    put_frame(FRAME(1), CODE(1), -1, 1, NATIVE_STACK);
    put_frame(NATIVE_STACK, 0, 0, FIRST_SHIM_OWNER, FRAME(2));
    put_frame(FRAME(2), CODE(1), 9, 0, NATIVE_STACK + 0x400);
    put_frame(NATIVE_STACK + 0x400, 0, 0, FIRST_SHIM_OWNER, 0);

    python_start(&walk, THREAD_ID);
    assert_false(python_is_due(&walk, LOOP, NATIVE_STACK - 64, NATIVE_STACK));
    assert_true(python_is_due(&walk, 0, NATIVE_STACK, NATIVE_STACK + 256));
    walk.python.phase = PYTHON_DUE;
    assert_next_frame("inner", 5);
    assert_next_frame("outer", 0);
    assert_int_equal(walk.python.phase, PYTHON_DUE);
    assert_int_equal(python_step(&walk), STEP_NOTHING);
    assert_int_equal(walk.python.phase, PYTHON_WAITING);
    assert_int_equal(walk.python.anchor, NATIVE_STACK + 0x400);
}

static void an_entry_frame_moves_on_to_the_next_cframe(void **state)
{
    reset(WEAVE_BY_CFRAME);
    walk.layout.python.thread_has_cframe = true;
    put_thread(THREAD(0), THREAD_ID, NATIVE_STACK, 0);
    put_word(NATIVE_STACK, FRAME(0));
    put_word(NATIVE_STACK + CFRAME_PREVIOUS, NATIVE_STACK + 0x400);
    put_frame(FRAME(0), CODE(0), 5, true, FRAME(1));
    put_frame(FRAME(1), CODE(1), 7, true, 0);

    python_start(&walk, THREAD_ID);
    assert_int_equal(walk.python.anchor, NATIVE_STACK);
    assert_next_frame("inner", 5);
    assert_int_equal(walk.python.anchor, NATIVE_STACK + 0x400);
    assert_next_frame("outer", 7);
    assert_int_equal(walk.python.phase, PYTHON_DONE);
}

static void without_an_anchor_both_parts_of_the_loop_count(void **state)
{
    reset(WEAVE_BY_ADDRESS);
    python_start(&walk, THREAD_ID);
    assert_true(python_is_due(&walk, LOOP, 0, 0));
    assert_true(python_is_due(&walk, LOOP + 0x10ff, 0, 0));
    assert_false(python_is_due(&walk, LOOP + 0x100, 0, UINT64_MAX));
}

static void what_is_not_code_is_never_named(void **state)
{
    reset(WEAVE_BY_ADDRESS);
    put_word(CODE_TYPE + TYPE_DEALLOCATOR, 0x1234);
    put_word(CODE(0) + OBJECT_TYPE, CODE_TYPE + 0x80);
    python_start(&walk, THREAD_ID);
    assert_int_equal(python_step(&walk), STEP_LOST);

    put_word(CODE_TYPE + 0x80 + TYPE_DEALLOCATOR, 0x1234); /* an embedding program's copy */
    python_start(&walk, THREAD_ID);
    assert_next_frame("inner", 5);
}

static void other_code_at_the_same_addresses_has_another_identity(void **state)
{
    reset(WEAVE_BY_ADDRESS);
    __u64 identity = first_identity();

    assert_int_equal(first_identity(), identity);
    put_code(CODE(0), "innes", "job.py", "abc");
    assert_int_not_equal(first_identity(), identity);
    put_code(CODE(0), "inner", "job.pz", "abc");
    assert_int_not_equal(first_identity(), identity);
    put_code(CODE(0), "inner", "job.py", "abd");
    assert_int_not_equal(first_identity(), identity);

    walk.layout.python.code_version = 92;
    put(CODE(0) + 92, __u32, 1);
    identity = first_identity();
    put(CODE(0) + 92, __u32, 2);
    assert_int_not_equal(first_identity(), identity);
}

static void absurd_lengths_are_bounded(void **state)
{
    reset(WEAVE_BY_ADDRESS);
    put_word(CODE(0) + 0x200 + OBJECT_LENGTH, UINT64_MAX / 3);
    put_word(CODE(0) + 0x600 + OBJECT_LENGTH, UINT64_MAX);
    put_word(FRAME(0) + LAYOUT.frame_instruction, 1);
    first_identity();
    python_describe(&walk);

    assert_int_equal(walk.code.parts[PART_NAME].size, LONGEST_CODE_TEXT);
    assert_int_equal(walk.code.parts[PART_LINES].size, LONGEST_LINE_TABLE);
    assert_int_equal(walk.position, POSITION_UNKNOWN);
}

RUN_TESTS(TEST(the_thread_is_the_one_with_its_id_and_a_frame),
          TEST(lists_that_go_round_in_circles_end),
          TEST(frames_belong_to_the_native_frame_that_holds_their_shim),
          TEST(an_entry_frame_moves_on_to_the_next_cframe),
          TEST(without_an_anchor_both_parts_of_the_loop_count),
          TEST(what_is_not_code_is_never_named),
          TEST(other_code_at_the_same_addresses_has_another_identity),
          TEST(absurd_lengths_are_bounded))
