/*
 * Upkeep of the kernel's block tables: more room when needed, and no
 * blocks of gone processes. Not thread-safe.
 */
#pragma once

#include "user/trace/kernel.h"
#include "user/trace/spaces.h"

struct blocks {
    const struct kernel *kernel;
    uint32_t capacity;
    int tables[2]; /* the first, and the overflow or -1 */
    bool has_tried_overflow;

    uint64_t orphans; /* about how many blocks of gone spaces there are */
    bool is_sweeping;
    size_t sweep_table;
    uint32_t sweep_bucket;
};

/* How much of `capacity` is there from the start. */
uint32_t blocks_first_table_size(uint32_t capacity);

void blocks_init(struct blocks *blocks, const struct kernel *kernel, uint32_t capacity);
void blocks_free(struct blocks *blocks);

/* Does a short piece of work; true if there is more. */
bool blocks_tend(struct blocks *blocks, const struct live_spaces *live);
