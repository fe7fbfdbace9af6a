/* How each function of one file's allocators is led through the gate. */
#pragma once

#include "bpf/abi/call.h"
#include "user/elf/detour.h"
#include "user/inject/image.h"

struct hook {
    struct detour detour;
    enum gate_symbol entry;
    struct call_shape shape;
    uint64_t nothrow; /* the ELF address of its twin, for GATE_NEW */
};

/* Those that can give up a block come first, so that none is sampled before its free is seen. */
typedef VEC(struct hook) hook_list;
