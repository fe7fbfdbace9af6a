#include "user/trace/blocks.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/param.h>

enum {
    FIRST_TABLE_BLOCKS = 1 << 19,
    SWEEP_BATCH = 16384,
    /* A sweep reads every block, so it waits until orphans take this share of the room. */
    SWEEP_DIVISOR = 16,
};

uint32_t blocks_first_table_size(uint32_t capacity)
{
    return MIN(capacity, FIRST_TABLE_BLOCKS);
}

void blocks_init(struct blocks *blocks, const struct kernel *kernel, uint32_t capacity)
{
    *blocks = (struct blocks){kernel, capacity, .tables = {kernel->maps.blocks, -1}};
}

void blocks_free(struct blocks *blocks)
{
    close_pointee(&blocks->tables[1]);
}

/* If this fails, the ledger samples as it would at the real limit, and says so. */
static void add_overflow_table(struct blocks *blocks)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);
    const uint32_t first = 0;
    int table =
        bpf_map_create(BPF_MAP_TYPE_HASH, "more_blocks", sizeof(struct block_key),
                       sizeof(struct block), blocks->capacity - FIRST_TABLE_BLOCKS, &options);

    blocks->has_tried_overflow = true;
    blocks->tables[1] = table;
    if (table >= 0 && kernel_map_put(blocks->kernel->maps.overflow_blocks, &first, &table))
        blocks->kernel->ledger_globals->block_capacity = blocks->capacity;
}

/* False at the end of the table. */
static bool sweep_batch(struct blocks *blocks, const struct live_spaces *live)
{
    int table = blocks->tables[blocks->sweep_table];
    AUTO_FREE struct block_key *keys = must_calloc(SWEEP_BATCH, sizeof(*keys));
    AUTO_FREE struct block *values = must_calloc(SWEEP_BATCH, sizeof(*values));
    uint32_t count = SWEEP_BATCH;
    uint32_t orphans = 0;

    int status = bpf_map_lookup_batch(table, &blocks->sweep_bucket, &blocks->sweep_bucket, keys,
                                      values, &count, NULL);
    if (status != 0 && status != -ENOENT)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (space_is_gone(live, keys[i].space))
            keys[orphans++] = keys[i];
    }
    if (orphans > 0)
        bpf_map_delete_batch(table, keys, &orphans, NULL);
    __atomic_sub_fetch(&blocks->kernel->ledger_globals->block_count, orphans, __ATOMIC_SEQ_CST);
    return status == 0;
}

static void sweep(struct blocks *blocks, const struct live_spaces *live)
{
    if (sweep_batch(blocks, live))
        return;
    blocks->sweep_bucket = 0;
    blocks->is_sweeping = blocks->sweep_table == 0 && blocks->tables[1] >= 0;
    blocks->sweep_table = blocks->is_sweeping;
}

bool blocks_tend(struct blocks *blocks, const struct live_spaces *live)
{
    const struct ledger_globals *globals = blocks->kernel->ledger_globals;

    if (!blocks->has_tried_overflow && blocks->capacity > FIRST_TABLE_BLOCKS &&
        globals->block_count > FIRST_TABLE_BLOCKS / 4)
        add_overflow_table(blocks);
    if (!blocks->is_sweeping &&
        (int64_t)blocks->orphans > globals->block_capacity / SWEEP_DIVISOR) {
        blocks->orphans = 0;
        blocks->is_sweeping = true;
    }
    if (blocks->is_sweeping)
        sweep(blocks, live);
    return blocks->is_sweeping;
}
