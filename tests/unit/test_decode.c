#include "tests/unit/unit.h"

#include "user/elf/decode.h"

enum { ENTRY = 0x1000 };

#define CODE(bytes) (&(struct code){ENTRY, (const uint8_t *)(bytes), sizeof(bytes) - 1})

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define TEST_RDI "\x48\x85\xff"
#define MOV_RSI_TO_RDI "\x48\x89\xf7"
#define CLEAR_ESI "\x31\xf6"
#define SUB_RSP "\x48\x83\xec\x18"
#define PUSH_RBX "\x53"
#define PUSH_R12 "\x41\x54"
#define JE_NEXT "\x74\x00"
#define JMP_RAX "\xff\xe0"
#define JMP_THROUGH_SLOT "\xff\x25\x00\x01\x00\x00"
#define RET "\xc3"

static const struct probe_needs LIKE_MALLOC = {.arguments = 1 << 1, .frame = true};
static const struct probe_needs LIKE_CALLOC = {.arguments = 1 << 1 | 1 << 2, .frame = true};
static const struct probe_needs LIKE_FREE = {.arguments = 1 << 1};

static uint64_t moved_by(const struct code *code, struct probe_needs needs)
{
    return decode_cheapest_entry(code, needs) - ENTRY;
}

static void probe_moves_to_the_first_emulated_instruction(void **state)
{
    assert_int_equal(moved_by(CODE(PUSH_RBX RET), LIKE_MALLOC), 0);
    assert_int_equal(moved_by(CODE(ENDBR64 PUSH_R12 RET), LIKE_MALLOC), 4);
    assert_int_equal(moved_by(CODE(TEST_RDI JE_NEXT RET), LIKE_FREE), 3);
    assert_int_equal(moved_by(CODE(CLEAR_ESI PUSH_RBX RET), LIKE_MALLOC), 2);
    assert_int_equal(moved_by(CODE(SUB_RSP JE_NEXT RET), LIKE_FREE), 4);
}

static void probe_stays_where_moving_would_lose_a_register(void **state)
{
    assert_int_equal(moved_by(CODE(MOV_RSI_TO_RDI PUSH_RBX RET), LIKE_FREE), 0);
    assert_int_equal(moved_by(CODE(CLEAR_ESI PUSH_RBX RET), LIKE_CALLOC), 0);
    assert_int_equal(moved_by(CODE(SUB_RSP JE_NEXT RET), LIKE_MALLOC), 0);
}

static void probe_stays_when_in_doubt(void **state)
{
    /* A loop back to the `je`; a computed jump; a return first; bytes that are no instruction. */
    assert_int_equal(moved_by(CODE(TEST_RDI JE_NEXT "\xeb\xfc"), LIKE_FREE), 0);
    assert_int_equal(moved_by(CODE(TEST_RDI JE_NEXT JMP_RAX), LIKE_FREE), 0);
    assert_int_equal(moved_by(CODE(TEST_RDI RET PUSH_RBX), LIKE_FREE), 0);
    assert_int_equal(moved_by(CODE(TEST_RDI JE_NEXT "\x06"), LIKE_FREE), 0);
}

static void exits_are_returns_and_jumps_that_leave(void **state)
{
    struct function_exits exits = {0};

    /* The 0xc3 inside `mov $0xc3, %eax` is not a return. */
    assert_true(
        decode_exits(CODE(JE_NEXT "\xb8\xc3\x00\x00\x00" RET "\xeb\x40" JMP_THROUGH_SLOT), &exits));
    assert_int_equal(exits.returns.count, 1);
    assert_int_equal(exits.returns.items[0], ENTRY + 7);
    assert_int_equal(exits.jumps.count, 2);
    assert_int_equal(exits.jumps.items[0].from, ENTRY + 8);
    assert_int_equal(exits.jumps.items[0].target, ENTRY + 10 + 0x40);
    assert_int_equal(exits.jumps.items[1].slot, ENTRY + 16 + 0x100);
    assert_false(decode_exits(CODE("\x06" RET), &exits));
    vec_free(&exits.returns);
    vec_free(&exits.jumps);
}

static void stubs_are_recognised(void **state)
{
    uint64_t slot;

    assert_true(decode_stub(CODE(ENDBR64 "\xf2" JMP_THROUGH_SLOT), &slot));
    assert_int_equal(slot, ENTRY + 11 + 0x100);
    assert_false(decode_stub(CODE(PUSH_RBX JMP_THROUGH_SLOT), &slot));
}

RUN_TESTS(TEST(probe_moves_to_the_first_emulated_instruction),
          TEST(probe_stays_where_moving_would_lose_a_register), TEST(probe_stays_when_in_doubt),
          TEST(exits_are_returns_and_jumps_that_leave), TEST(stubs_are_recognised))
