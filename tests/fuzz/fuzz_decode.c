/* Machine code. Whatever it is, each probe must lie inside the function. */
#include "tests/fuzz/fuzz.h"
#include "user/inject/stubs.h"

enum { ADDRESS = 0x1000 };

static void check_detour(const struct code *code, struct probe_needs needs)
{
    struct hook hook = {.entry = GATE_MALLOC};
    struct error error;
    struct stub stub;
    uint64_t target;

    detour_is_forwarder(code, &target);
    if (!detour_plan(code, code->size - code->size / 4, needs, &hook.detour, &error))
        return;
    fuzz_require(hook.detour.jump_at - ADDRESS + DETOUR_JUMP_BYTES <= code->size);
    fuzz_require(hook.detour.count <= MOST_DISPLACED);
    stub_make(&stub, &hook, 0, (struct stub_places){1 << 24, 1 << 20, 1 << 21});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const struct code function = {ADDRESS, data + 1, size - 1};
    const struct probe_needs needs = {.arguments = data[0] & 0x7e, .frame = data[0] & 1};
    struct function_exits exits = {0};
    uint64_t slot;

    fuzz_require(decode_cheapest_entry(&function, needs) - ADDRESS < function.size);
    check_detour(&function, needs);
    decode_stub(&function, &slot);
    decode_exits(&function, &exits);
    vec_for_each (address, &exits.returns)
        fuzz_require(*address - ADDRESS < function.size);
    vec_for_each (jump, &exits.jumps)
        fuzz_require(jump->from - ADDRESS < function.size);
    vec_free(&exits.returns);
    vec_free(&exits.jumps);
    return 0;
}
