/*
 * The set of sampled blocks, without a lock. Only the thread that owns a block
 * adds or removes it, so no two threads ever race for one address.
 */
#pragma once

#include "gate/abi.h"

#include <stdbool.h>

#define BLOCK_WINDOW 16
#define FILTER_GRANULE_BITS 8
#define BLOCK_IS_LARGE (1ULL << 63)

/* For a block that found no place. From then on, every free with its hash is reported. */
#define FILTER_SATURATED UINT8_MAX

/*
 * Every free reads one, so neighbouring blocks get neighbouring counters: scattered, each read
 * would miss the cache. The high bits keep aligned arenas from sharing theirs.
 */
static inline uint8_t *blocks_counter(struct gate_blocks *blocks, uint64_t address)
{
    uint64_t granule = address >> FILTER_GRANULE_BITS;

    return &blocks->filter[(granule + (granule >> GATE_FILTER_BITS)) % (1 << GATE_FILTER_BITS)];
}

static inline uint64_t *blocks_place(struct gate_blocks *blocks, uint64_t address, unsigned step)
{
    return &blocks->table[(address_hash(address, GATE_BLOCK_BITS) + step) % (1 << GATE_BLOCK_BITS)];
}

static inline bool blocks_may_hold(struct gate_blocks *blocks, uint64_t address)
{
    return __atomic_load_n(blocks_counter(blocks, address), __ATOMIC_RELAXED) != 0;
}

/* It may be 0 at a removal, since memwatch clears the set while threads run. */
static inline void blocks_count(struct gate_blocks *blocks, uint64_t address, int change)
{
    uint8_t *counter = blocks_counter(blocks, address);
    uint8_t count = __atomic_load_n(counter, __ATOMIC_RELAXED);

    while (count != FILTER_SATURATED && count + change >= 0 &&
           !__atomic_compare_exchange_n(counter, &count, count + change, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}

static inline void blocks_add(struct gate_blocks *blocks, uint64_t address, bool is_large)
{
    uint64_t entry = address | (is_large ? BLOCK_IS_LARGE : 0);

    for (unsigned step = 0; step < BLOCK_WINDOW; step++) {
        if (!__sync_bool_compare_and_swap(blocks_place(blocks, address, step), 0, entry))
            continue;
        blocks_count(blocks, address, 1);
        __atomic_add_fetch(&blocks->small_count, !is_large, __ATOMIC_RELAXED);
        return;
    }
    __atomic_store_n(blocks_counter(blocks, address), FILTER_SATURATED, __ATOMIC_RELAXED);
}

enum removal { REMOVED_NOTHING, REMOVED_SMALL, REMOVED_LARGE };

static inline enum removal blocks_remove(struct gate_blocks *blocks, uint64_t address)
{
    if (address == 0 || !blocks_may_hold(blocks, address))
        return REMOVED_NOTHING;
    for (unsigned step = 0; step < BLOCK_WINDOW; step++) {
        uint64_t *place = blocks_place(blocks, address, step);
        uint64_t entry = __atomic_load_n(place, __ATOMIC_RELAXED);

        if ((entry & ~BLOCK_IS_LARGE) != address)
            continue;
        __atomic_store_n(place, 0, __ATOMIC_RELAXED);
        blocks_count(blocks, address, -1);
        __atomic_sub_fetch(&blocks->small_count, entry == address, __ATOMIC_RELAXED);
        return entry == address ? REMOVED_SMALL : REMOVED_LARGE;
    }
    return *blocks_counter(blocks, address) == FILTER_SATURATED ? REMOVED_SMALL : REMOVED_NOTHING;
}
