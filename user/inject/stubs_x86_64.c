#include "user/inject/stubs.h"

#include "gate/abi.h"

#include <string.h>

/* A stub is its struct gate_hook, the way in, and the way back. */
enum { WAY_IN = 32, WAY_BACK = 64, BREAKPOINT = 0xcc };

_Static_assert(sizeof(struct gate_hook) <= WAY_IN, "the hook must fit before the code");

struct emitter {
    uint8_t *bytes;
    size_t size;
    size_t at;
    uint64_t address; /* of the first byte, in the target */
    bool has_failed;
};

static uint64_t here(const struct emitter *out)
{
    return out->address + out->at;
}

static void emit(struct emitter *out, const void *bytes, size_t size)
{
    out->has_failed |= size > out->size - out->at;
    if (out->has_failed)
        return;
    memcpy(out->bytes + out->at, bytes, size);
    out->at += size;
}

#define EMIT(out, ...) emit(out, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static bool is_near(uint64_t from, uint64_t target)
{
    return (int64_t)(target - from) == (int32_t)(target - from);
}

/* `rest` is how many bytes of the instruction come after the distance. */
static void emit_distance(struct emitter *out, uint64_t target, size_t rest)
{
    uint64_t end = here(out) + sizeof(int32_t) + rest;

    out->has_failed |= !is_near(end, target);
    emit(out, &(int32_t){(int32_t)(target - end)}, sizeof(int32_t));
}

static void emit_jump(struct emitter *out, uint64_t target)
{
    if (is_near(here(out) + DETOUR_JUMP_BYTES, target)) {
        EMIT(out, 0xe9);
        emit_distance(out, target, 0);
    } else {
        EMIT(out, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
        emit(out, &target, sizeof(target));
    }
}

/* The callee returns into the function itself, where the target's unwinder knows its way. */
static void emit_call(struct emitter *out, uint64_t target, uint64_t return_address)
{
    EMIT(out, 0xff, 0x35, DETOUR_JUMP_BYTES, 0, 0, 0, 0xe9); /* push 5(%rip); jmp */
    emit_distance(out, target, 0);
    emit(out, &return_address, sizeof(return_address));
}

static void emit_copy(struct emitter *out, const struct displaced *displaced, uint64_t bias)
{
    uint64_t target = displaced->target + bias;
    size_t after_operand = displaced->detail + sizeof(int32_t);

    switch (displaced->kind) {
    case DISPLACED_AS_IS:
        emit(out, displaced->bytes, displaced->size);
        break;
    case DISPLACED_WITH_OPERAND:
        emit(out, displaced->bytes, displaced->detail);
        emit_distance(out, target, displaced->size - after_operand);
        emit(out, displaced->bytes + after_operand, displaced->size - after_operand);
        break;
    case DISPLACED_JUMP:
        emit_jump(out, target);
        break;
    case DISPLACED_BRANCH:
        EMIT(out, 0x0f, 0x80 | displaced->detail);
        emit_distance(out, target, 0);
        break;
    case DISPLACED_CALL:
        emit_call(out, target, bias + displaced->address + displaced->size);
        break;
    }
}

static void emit_way_in(struct emitter *out, const struct hook *hook, uint64_t gate)
{
    out->at = WAY_IN;
    if (hook->detour.pushed != 0) {
        EMIT(out, 0x48, 0x8d, 0xa4, 0x24); /* lea N(%rsp), %rsp */
        emit(out, &hook->detour.pushed, sizeof(int32_t));
    }
    EMIT(out, 0x4c, 0x8d, 0x0d); /* lea N(%rip), %r9 */
    emit_distance(out, out->address, 0);
    emit_jump(out, gate + gate_image_address(hook->entry));
}

bool stub_make(struct stub *stub, const struct hook *hook, size_t index, struct stub_places places)
{
    const struct detour *detour = &hook->detour;
    struct emitter out = {stub->code, STUB_BYTES, .address = places.stubs + index * STUB_BYTES};
    struct emitter jump = {stub->jump, DETOUR_JUMP_BYTES, .address = places.bias + detour->jump_at};
    struct gate_hook header = {(gate_function *)(out.address + WAY_BACK),
                               (gate_function *)(places.bias + hook->nothrow), hook->shape};

    memset(stub->code, BREAKPOINT, STUB_BYTES);
    emit(&out, &header, sizeof(header));
    emit_way_in(&out, hook, places.gate);
    out.at = WAY_BACK;
    for (size_t i = 0; i < detour->count; i++) {
        stub->copies[i] = here(&out);
        emit_copy(&out, &detour->displaced[i], places.bias);
    }
    emit_jump(&out, places.bias + detour_end(detour));
    emit_jump(&jump, out.address + WAY_IN);
    return !out.has_failed && !jump.has_failed;
}

bool stub_is_absent(const struct hook *hook, const uint8_t *found)
{
    for (size_t i = 0; i < DETOUR_JUMP_BYTES; i++) {
        if (found[i] != hook->detour.overwritten[i] && found[i] != BREAKPOINT)
            return false;
    }
    return true;
}
