// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "bpf/ledger.h"

#include "bpf/sampling.h"
#include "bpf/workers.h"

#define SITE_RING_BYTES (16 << 20)
#define NO_SLOT (-1)

/*
 * User space sets the sizes of these maps from its limits. Keys and values are
 * copied to the stack before use, because Linux 6.1 lets a map helper take
 * nothing that came in through a global function's arguments.
 */

struct block_table {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(struct block_key));
    __uint(value_size, sizeof(struct block));
} blocks SEC(".maps");

/* A hash map pays for all its buckets at once, so the big one is added only when it is needed. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct block_table);
} overflow_blocks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1);
    __type(key, struct site_key);
    __type(value, __u32);
} site_slots SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct site_totals);
} site_totals SEC(".maps");

/* Slots that user space has reclaimed. */
struct {
    __uint(type, BPF_MAP_TYPE_QUEUE);
    __uint(max_entries, 1);
    __type(value, __u32);
} free_slots SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, SITE_RING_BYTES);
} new_sites SEC(".maps");

const volatile __u32 site_capacity;
struct ledger_globals ledger_globals;

static void *overflow_table(void)
{
    __u32 first = 0;

    return bpf_map_lookup_elem(&overflow_blocks, &first);
}

static void site_add(const struct block *block, int sign)
{
    __u32 slot = block->slot;
    struct site_totals *totals = bpf_map_lookup_elem(&site_totals, &slot);
    if (!totals)
        return;

    __u64 bytes = block->size * block->weight / WEIGHT_ONE;
    __u64 units = bytes / VARIANCE_UNIT_BYTES;

    __sync_fetch_and_add(&totals->bytes, sign * (__s64)bytes);
    __sync_fetch_and_add(&totals->weight, (__s64)sign * block->weight);
    __sync_fetch_and_add(&totals->births, (__s64)sign * block->weight * block->birth);
    __sync_fetch_and_add(&totals->blocks, sign);
    if (block->weight == WEIGHT_ONE)
        return;
    __sync_fetch_and_add(&totals->sampled_blocks, sign);
    __sync_fetch_and_add(&totals->variance, sign * (__s64)(units * units));
}

static bool table_take(void *table, const struct block_key *wanted, struct block *block)
{
    struct block_key key = *wanted;
    const struct block *found = bpf_map_lookup_elem(table, &key);
    if (!found)
        return false;

    *block = *found;
    if (bpf_map_delete_elem(table, &key) != 0)
        return false;
    __sync_fetch_and_add(&ledger_globals.block_count, -1);
    return true;
}

__noinline int ledger_take(const struct block_key *key, struct block *block)
{
    if (!key || !block)
        return false;
    if (table_take(&blocks, key, block))
        return true;
    void *overflow = overflow_table();
    return overflow && table_take(overflow, key, block);
}

__noinline int ledger_release(const struct block *block)
{
    if (block)
        site_add(block, -1);
    return 0;
}

__noinline int ledger_mark_as_buffer(const struct block_key *key, __u64 *size)
{
    if (!key || !size)
        return false;
    struct block_key wanted = *key;
    struct block *block = bpf_map_lookup_elem(&blocks, &wanted);
    void *overflow = block ? NULL : overflow_table();

    if (overflow)
        block = bpf_map_lookup_elem(overflow, &wanted);
    if (!block || block->is_pool_buffer)
        return false;
    block->is_pool_buffer = true;
    *size = block->size;
    return true;
}

static bool table_insert(const struct block_key *new_key, const struct block *new_block)
{
    struct block_key key = *new_key;
    struct block block = *new_block;

    if (bpf_map_update_elem(&blocks, &key, &block, BPF_NOEXIST) != 0) {
        void *overflow = overflow_table();
        if (!overflow || bpf_map_update_elem(overflow, &key, &block, BPF_NOEXIST) != 0)
            return false;
    }
    __sync_fetch_and_add(&ledger_globals.block_count, 1);
    return true;
}

__noinline int ledger_put_back(struct worker_state *worker, const struct block_key *key,
                               const struct block *block)
{
    if (worker && key && block && !table_insert(key, block)) {
        site_add(block, -1);
        worker_count(worker, COUNT_BLOCKS_LOST);
    }
    return 0;
}

static __s64 take_slot(void)
{
    __u32 reclaimed = 0;
    if (bpf_map_pop_elem(&free_slots, &reclaimed) == 0)
        return reclaimed;
    if (ledger_globals.slots_issued >= site_capacity)
        return NO_SLOT;

    __u64 fresh = __sync_fetch_and_add(&ledger_globals.slots_issued, 1);
    return fresh < site_capacity ? (__s64)fresh : NO_SLOT;
}

static bool send_site(struct site_message *site, __u64 backlog)
{
    __u64 size = offsetof(struct site_message, frames) + site->depth * sizeof(site->frames[0]);
    /* User space drains on a timer; waking it for each site would cost the target an interrupt. */
    __u64 flags = backlog > SITE_RING_BYTES / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;

    barrier_var(size);
    return size <= sizeof(*site) && bpf_ringbuf_output(&new_sites, site, size, flags) == 0;
}

static __s64 find_or_add_site(struct site_message *site, enum site_allowance allowance)
{
    struct site_key key = site->key;
    const __u32 *known = bpf_map_lookup_elem(&site_slots, &key);
    if (known)
        return *known;

    __u64 backlog = bpf_ringbuf_query(&new_sites, BPF_RB_AVAIL_DATA);
    if ((__u64)ledger_globals.site_count * CAPACITY_PARTS >= (__u64)site_capacity * allowance ||
        backlog * CAPACITY_PARTS >= (__u64)SITE_RING_BYTES * allowance)
        return NO_SLOT;
    __s64 slot = take_slot();
    if (slot == NO_SLOT)
        return NO_SLOT;

    __u32 index = slot;
    site->slot = index;
    if (!send_site(site, backlog)) {
        bpf_map_push_elem(&free_slots, &index, 0);
        return NO_SLOT;
    }
    __sync_fetch_and_add(&ledger_globals.site_count, 1);
    /* If another thread was first, the site has two slots, and user space adds them up. */
    bpf_map_update_elem(&site_slots, &key, &index, BPF_NOEXIST);
    return slot;
}

static __s64 choose_site(struct worker_state *worker, struct site_message *site, __u64 size)
{
    __s64 slot = find_or_add_site(site, size >= LARGE_BLOCK_BYTES ? ALLOWANCE_LARGE_BLOCK
                                                                  : ALLOWANCE_SMALL_BLOCK);
    if (slot != NO_SLOT)
        return slot;

    worker_count(worker, COUNT_STACKS_LOST);
    site->key.stack_hash = 0;
    site->depth = 0;
    site->ending = ENDING_NOT_RECORDED;
    return find_or_add_site(site, ALLOWANCE_NO_STACK);
}

/* The weight that a new block gets, or 0 if it is not to be recorded. */
static __u32 admit(struct worker_state *worker, __u64 size, __u64 weight)
{
    __u64 thinning = sampling_weight(size * weight / WEIGHT_ONE, ledger_globals.block_count,
                                     ledger_globals.block_capacity);

    if (thinning == 0) {
        worker_count(worker, COUNT_BLOCKS_LOST);
    } else if (thinning > 1 && bpf_get_prandom_u32() % thinning != 0) {
        worker_count(worker, COUNT_BLOCKS_SKIPPED);
        return 0;
    }
    return weight * thinning < MOST_WEIGHT ? weight * thinning : MOST_WEIGHT;
}

__noinline int ledger_record(struct worker_state *worker, const struct block_key *key, __u64 size,
                             __u64 weight, struct stack_walk *walk)
{
    if (!worker || !key || !walk)
        return 0;

    /*
     * An entry at this address is the same block as an inner call saw
     * it, or one whose free was missed.
     */
    struct block block = {};
    if (ledger_take(key, &block))
        site_add(&block, -1);

    block = (struct block){.size = size, .weight = admit(worker, size, weight)};
    if (block.weight == 0)
        return 0;

    block.birth = bpf_ktime_get_ns() / 1000000;
    stack_capture(walk, worker);
    walk->site.key.space = key->space;
    walk->site.key.domain = key->domain;
    __s64 slot = choose_site(worker, &walk->site, size * weight / WEIGHT_ONE);
    block.slot = slot;
    if (slot != NO_SLOT && table_insert(key, &block))
        site_add(&block, 1);
    else
        worker_count(worker, COUNT_BLOCKS_LOST);
    return 0;
}
