/* The BPF walk through HotSpot's frames, on a made-up JVM. */
#include "tests/unit/made_up_memory.h"

#include "bpf/hotspot_method.h"
#include "bpf/hotspot_step_x86_64.h"

enum {
    SEGMENT_MAP = BASE,
    METHODS = BASE + 0x1000,
    HEAP = BASE + 0x4000,
    NMETHOD = HEAP + 2 * 128 + 16,
    CODE = NMETHOD + 0x200,
    DEOPT_HANDLER = CODE + 0xf0,
    CALLS = 0x300,
    METADATA = 0x380,
    SCOPES = NMETHOD + 0x3a0,
    STACK = BASE + 0xc000,
    FRAME_SIZE = 48,
    INTERPRETER = 0x500000,
    CALL_STUB = 0x600000,
    CALLER = 0x700000,
};

#define METHOD(index) (METHODS + (index)*0x400ULL)
#define BODY(index) (METHOD(index) + 0x40)
#define POOL(index) (METHOD(index) + 0x100)

static const struct hotspot_layout LAYOUT = {
    .heap_block_size = 16,
    .blob_header_size = 0,
    .blob_frame_complete = 4,
    .blob_frame_size = 8,
    .nmethod_compilation = 12,
    .blob_code_start = 16,
    .blob_code_end = 24,
    .nmethod_method = 32,
    .nmethod_scopes = 40,
    .nmethod_deopt = 48,
    .nmethod_deopt_handle = 56,
    .nmethod_metadata = 64,
    .nmethod_calls = 68,
    .nmethod_calls_end = 72,
    .nmethod_original_pc = 76,
    .nmethod_size = 80,
    .call_size = 8,
    .call_scope = 4,
    .method_body = 8,
    .body_size = 48,
    .body_pool = 8,
    .body_words = 24,
    .body_flags = 28,
    .body_code_size = 32,
    .body_name = 34,
    .pool_size = 72,
    .pool_class = 24,
    .pool_source = 54,
    .class_name = 24,
    .symbol_length = 4,
    .symbol_text = 6,
    .format = CODE_HOTSPOT_11,
};

static struct managed_walk walk;
static struct unwind_cursor native;

static bool read_target_word(__u64 address, __u64 *word)
{
    return read_target(address, word, sizeof(*word));
}

/* Method 0, with one call, at 0x40, from method 1 inlined at position 7. */
static void put_nmethod(void)
{
    static const __s32 CALL_TABLE[] = {-1, 0, 0x20, 0, 0x40, 4, 0x80, 0, 0x100, 0};
    /* Each is a caller, a method and a position. The last position takes two bytes. */
    static const __u8 SCOPE_TABLE[] = {0xff, 0, 1, 8, 1, 2, 237, 1};

    put_bytes(SEGMENT_MAP, (__u8[]){0xff, 0xff, 0, 1, 2, 3, 1, 2, 3, 4, 0xff}, 11);
    put(NMETHOD + LAYOUT.blob_header_size, __s32, LAYOUT.nmethod_size);
    put(NMETHOD + LAYOUT.blob_frame_complete, __s32, 0x10);
    put(NMETHOD + LAYOUT.blob_frame_size, __s32, FRAME_SIZE / 8);
    put_word(NMETHOD + LAYOUT.blob_code_start, CODE);
    put_word(NMETHOD + LAYOUT.blob_code_end, CODE + 0x100);
    put_word(NMETHOD + LAYOUT.nmethod_method, METHOD(0));
    put_word(NMETHOD + LAYOUT.nmethod_scopes, SCOPES);
    put_word(NMETHOD + LAYOUT.nmethod_deopt, DEOPT_HANDLER);
    put(NMETHOD + LAYOUT.nmethod_metadata, __s32, METADATA);
    put(NMETHOD + LAYOUT.nmethod_calls, __s32, CALLS);
    put(NMETHOD + LAYOUT.nmethod_calls_end, __s32, CALLS + sizeof(CALL_TABLE));
    put(NMETHOD + LAYOUT.nmethod_original_pc, __s32, 8);
    put_bytes(NMETHOD + CALLS, CALL_TABLE, sizeof(CALL_TABLE));
    put_bytes(NMETHOD + METADATA, (__u64[]){METHOD(0), METHOD(1)}, 2 * sizeof(__u64));
    put_bytes(SCOPES, SCOPE_TABLE, sizeof(SCOPE_TABLE));
}

static void reset(__u64 return_address, bool is_in_java)
{
    memset(memory, 0, sizeof(memory));
    walk = (struct managed_walk){
        .layout.hotspot = LAYOUT,
        .hotspot = {.heaps[1] = {{HEAP, 0x1000}, SEGMENT_MAP},
                    .segment_bits = 7,
                    .interpreter = {INTERPRETER, 0x1000},
                    .call_stub_return = CALL_STUB,
                    .is_in_java = is_in_java},
    };
    native = (struct unwind_cursor){.pc = return_address - 1, .sp = STACK, .fp = STACK + 0x80};
    put_nmethod();
    put_word(STACK + FRAME_SIZE - 16, 0xf00);
    put_word(STACK + FRAME_SIZE - 8, CALLER);
    put_word(METHOD(0) + LAYOUT.method_body, BODY(0));
    put(BODY(0) + LAYOUT.body_code_size, __u16, 20);
}

static void put_interpreted(__u64 position, __u64 sp_at_call)
{
    struct interpreted_frame frame = {.bytecode = BODY(0) + LAYOUT.body_size + position,
                                      .method = METHOD(0),
                                      .sp_at_call = sp_at_call,
                                      .caller_sp = STACK + 0x100,
                                      .caller_fp = 0xf00,
                                      .return_address = CALLER};

    put_bytes(native.fp - offsetof(struct interpreted_frame, caller_fp), &frame, sizeof(frame));
}

static void assert_frame(enum managed_step step, __u64 method, __u32 position)
{
    assert_int_equal(step, STEP_FRAME);
    assert_int_equal(walk.code.address, method);
    assert_int_equal(walk.position, position);
}

static void assert_at_caller(__u64 sp)
{
    assert_int_equal(native.pc, CALLER - 1);
    assert_int_equal(native.sp, sp);
    assert_true(cursor_load_fp(&native));
    assert_int_equal(native.fp, 0xf00);
}

static void assert_both_scopes(void)
{
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_NOTHING);
    assert_frame(hotspot_step_scope(&walk), METHOD(1), 300);
    assert_frame(hotspot_step_scope(&walk), METHOD(0), 7);
    assert_int_equal(walk.hotspot.scope, 0);
    assert_at_caller(STACK + FRAME_SIZE);
}

static void a_compiled_frame_gives_each_inlined_call(void **state)
{
    reset(CODE + 0x40, true);
    assert_both_scopes();
}

static void a_deoptimized_frame_is_found_by_its_original_address(void **state)
{
    reset(DEOPT_HANDLER, true);
    put_word(STACK + 8, CODE + 0x40);
    assert_both_scopes();
}

static void between_calls_only_the_outer_method_is_named(void **state)
{
    reset(CODE + 0x33, false);
    assert_frame(hotspot_step(&walk, &native, true), METHOD(0), POSITION_UNKNOWN);
    assert_at_caller(STACK + FRAME_SIZE);
}

static void a_frame_that_cannot_be_right_is_refused(void **state)
{
    reset(CODE + 0x33, true); /* Java code makes no call there */
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_LOST);
    reset(CODE + 0x8, false); /* the prologue */
    assert_int_equal(hotspot_step(&walk, &native, true), STEP_LOST);
    reset(HEAP + 0x10, false); /* a free segment */
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_LOST);
    reset(CODE + 0x40, false); /* a map that leads out of itself */
    put(SEGMENT_MAP + 2, __u8, 200);
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_LOST);
    assert_int_equal(native.sp, STACK);
}

static void another_compilation_gives_a_method_another_identity(void **state)
{
    reset(CODE + 0x33, false);
    hotspot_step(&walk, &native, true);
    __u64 identity = walk.code.identity;

    reset(CODE + 0x33, false);
    put(NMETHOD + LAYOUT.nmethod_compilation, __s32, 1);
    hotspot_step(&walk, &native, true);
    assert_int_not_equal(walk.code.identity, identity);
}

static void an_interpreted_frame_must_be_inside_its_method(void **state)
{
    reset(INTERPRETER + 0x10, true);
    put_interpreted(20, STACK);
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_LOST);
    put_interpreted(19, STACK);
    assert_frame(hotspot_step(&walk, &native, false), METHOD(0), 19);
    assert_at_caller(STACK + 0x100);
}

static void an_interrupted_interpreter_has_no_line(void **state)
{
    reset(INTERPRETER + 0x10, false);
    put_interpreted(3, STACK); /* the caller's, since the callee's is still being built */
    assert_int_equal(hotspot_step(&walk, &native, true), STEP_LOST);
    put_interpreted(3, 0);
    assert_frame(hotspot_step(&walk, &native, true), METHOD(0), POSITION_UNKNOWN);
}

static void the_call_stub_leads_back_to_native_code(void **state)
{
    reset(CALL_STUB, true);
    native.fp = STACK + FRAME_SIZE - 16;
    assert_int_equal(hotspot_step(&walk, &native, false), STEP_NOTHING);
    assert_false(walk.hotspot.is_in_java);
    assert_at_caller(STACK + FRAME_SIZE);
}

static __u64 put_symbol(__u64 address, const char *text)
{
    put(address + LAYOUT.symbol_length, __u16, (__u16)strlen(text));
    put_bytes(address + LAYOUT.symbol_text, text, strlen(text));
    return address;
}

static void a_method_is_described_unless_a_part_is_out_of_reach(void **state)
{
    reset(0, false);
    put_word(BODY(0) + LAYOUT.body_pool, POOL(0));
    put(BODY(0) + LAYOUT.body_name, __u16, 1);
    put(BODY(0) + LAYOUT.body_words, __s32, 9);
    put(BODY(0) + LAYOUT.body_flags, __u16, BODY_HAS_LINES);
    put_bytes(BODY(0) + LAYOUT.body_size + 20, "abcd", 4);
    put(POOL(0) + LAYOUT.pool_source, __u16, 2);
    put_word(POOL(0) + LAYOUT.pool_size + 8, put_symbol(METHOD(2), "step"));
    put_word(POOL(0) + LAYOUT.pool_size + 16, put_symbol(METHOD(3), "Job.java"));
    put_word(POOL(0) + LAYOUT.pool_class, METHOD(4));
    put_word(METHOD(4) + LAYOUT.class_name, put_symbol(METHOD(5), "acme/Job"));
    walk.code.address = METHOD(0);

    assert_true(hotspot_describe(&LAYOUT, &walk.message.block, &walk.code));
    assert_span(&walk.code.parts[PART_NAME], "step");
    assert_span(&walk.code.parts[PART_CLASS], "acme/Job");
    assert_span(&walk.code.parts[PART_FILE], "Job.java");
    assert_span(&walk.code.parts[PART_LINES], "abcd");
    put_word(POOL(0) + LAYOUT.pool_size + 16, 0x10);
    assert_false(hotspot_describe(&LAYOUT, &walk.message.block, &walk.code));
}

RUN_TESTS(TEST(a_compiled_frame_gives_each_inlined_call),
          TEST(a_deoptimized_frame_is_found_by_its_original_address),
          TEST(between_calls_only_the_outer_method_is_named),
          TEST(a_frame_that_cannot_be_right_is_refused),
          TEST(another_compilation_gives_a_method_another_identity),
          TEST(an_interpreted_frame_must_be_inside_its_method),
          TEST(an_interrupted_interpreter_has_no_line),
          TEST(the_call_stub_leads_back_to_native_code),
          TEST(a_method_is_described_unless_a_part_is_out_of_reach))
