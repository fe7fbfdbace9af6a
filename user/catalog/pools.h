/* The pools that memwatch knows, as data. A new one is a new row in pools.c. */
#pragma once

#include "user/catalog/calls.h"

#include <stdint.h>

/* How a pool's DEVICE field is to be read. */
enum device_format {
    DEVICE_FORMAT_NONE, /* it has none; the device is that of the CUDA memory around a block */
    DEVICE_FORMAT_ALWAYS_HOST,
    DEVICE_FORMAT_DLPACK, /* a 32-bit type and a 32-bit index; MXNet's Context is the same */
    DEVICE_FORMAT_C10,    /* an 8-bit type and an 8-bit index */
};

enum pool_caching {
    CACHES_EVERYWHERE,
    CACHES_ON_GPU,
    CACHES_NOTHING,
};

/*
 * Stripping leaves a class's RTTI name, which leads to its vtable. Slots differ
 * between versions, so they are used only if the class's table and its base's have the expected
 * shape.
 */
struct vtable_shape {
    unsigned slot_count; /* 0 where versions add slots after those in use */
    const char *base_name;
    uint32_t base_pure_slots; /* bit N is set if slot N is pure virtual */
};

#define MAX_POOL_FINGERPRINTS 2

struct pool {
    const char *name;
    const struct call_row *calls; /* ends with a row without a symbol */
    struct vtable_shape vtable;   /* optional */

    /* Text among a file's constants that shows it to hold this pool, hooked or not. */
    const char *fingerprints[MAX_POOL_FINGERPRINTS];

    enum device_format device_format;
    enum pool_caching caching;
    bool is_arena; /* it cuts many blocks from each buffer */
    bool is_users; /* from --pool: its symbols may be unmangled, and must be found */
};

/* Ends with a nameless row. */
extern const struct pool POOLS[];
