// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Numbers Python and JVM functions by what they contain, not by where they lie, since a runtime
 * frees code and puts other code in its place. A new one's names and lines are sent at once, so
 * they outlast both it and its process.
 */
#include "bpf/managed.h"

#define CODE_RING_BYTES (4 << 20)
#define RECALL_BITS 14
#define MAX_MESSAGES \
    (LONGEST_LINE_TABLE / BLOCK_BYTES + CODE_PARTS * LONGEST_CODE_TEXT / BLOCK_BYTES)

/* By fingerprint. User space deletes the oldest. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_CODES);
    __type(key, __u64);
    __type(value, __u32);
} code_numbers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, CODE_RING_BYTES);
} new_codes SEC(".maps");

/*
 * Spares reading a function's parts. All CPUs write it without a lock: `check` covers the identity
 * and the fingerprint, so a torn entry reads as a miss.
 */
struct recalled_code {
    __u64 check;
    __u64 fingerprint;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1 << RECALL_BITS);
    __type(key, __u32);
    __type(value, struct recalled_code);
} recalled_codes SEC(".maps");

__u32 last_code_number;

static __always_inline __u64 recall_key(const struct managed_walk *walk)
{
    return hash_add(walk->code.identity, walk->space);
}

static __always_inline volatile struct recalled_code *recall_entry(const struct managed_walk *walk)
{
    __u32 index = recall_key(walk) >> (64 - RECALL_BITS);

    return walk->code.identity ? bpf_map_lookup_elem(&recalled_codes, &index) : NULL;
}

static __always_inline __u32 listed_number(__u64 fingerprint)
{
    const __u32 *number = bpf_map_lookup_elem(&code_numbers, &fingerprint);

    return number ? *number : 0;
}

__noinline __u32 code_recall(struct managed_walk *walk)
{
    volatile struct recalled_code *entry = walk ? recall_entry(walk) : NULL;
    if (!entry)
        return 0;

    __u64 fingerprint = entry->fingerprint;
    return entry->check == (recall_key(walk) ^ fingerprint) ? listed_number(fingerprint) : 0;
}

/* Adds a part to the fingerprint. One that can't be read is emptied, and gives false. */
__noinline int code_sample_part(struct managed_walk *walk, __u32 part)
{
    if (!walk)
        return false;
    struct code_span *span = &walk->code.parts[part % CODE_PARTS];
    union target_block *block = &walk->message.block;
    __u64 size = span->size;
    __u64 hash = hash_add(walk->fingerprint, size << 8 | span->width);

    if (size > SAMPLE_BYTES) {
        size = SAMPLE_BYTES;
        hash = hash_add(hash, span->address);
    }
    barrier_var(size);
    block->words[size % BLOCK_BYTES / sizeof(__u64)] = 0;
    if (size != 0 && !block_read(block, span->address, size)) {
        span->size = 0;
        walk->fingerprint = hash_add(walk->fingerprint, 0);
        return false;
    }
    walk->fingerprint = hash_add_block(hash, block, size);
    return true;
}

static __always_inline void take_fingerprint(struct managed_walk *walk)
{
    struct code_source *code = &walk->code;
    int is_readable = !code->is_unread;

    walk->fingerprint = (__u64)code->format << 32 | (__u32)code->first_line;
    for (__u32 part = 0; part < CODE_PARTS && !code->is_unread; part++)
        is_readable &= code_sample_part(walk, part);
    /* Classes from the JVM's shared archive lie in a file, not all of which it has touched. */
    code->is_unread = !is_readable && code->format >= CODE_HOTSPOT_11;
    if (code->is_unread)
        walk->fingerprint = hash_add(hash_add(0, walk->space), code->address);

    volatile struct recalled_code *entry = recall_entry(walk);
    if (entry && (is_readable || code->is_unread)) {
        entry->fingerprint = walk->fingerprint;
        entry->check = recall_key(walk) ^ walk->fingerprint;
    }
}

static __always_inline bool send(struct managed_walk *walk, __u64 size, bool is_urgent)
{
    /* User space drains on a timer; waking it each time would cost the target an interrupt. */
    bool wakes =
        is_urgent || bpf_ringbuf_query(&new_codes, BPF_RB_AVAIL_DATA) > CODE_RING_BYTES / 8;

    size += offsetof(struct code_message, block);
    barrier_var(size);
    return size <= sizeof(walk->message) &&
           bpf_ringbuf_output(&new_codes, &walk->message, size,
                              wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

/* Ends with message.part at PART_SUMMARY, unless the ring is full. */
static long send_piece(__u32 round, struct loop *loop)
{
    struct managed_walk *walk = loop->state;
    struct code_message *message = &walk->message;
    const struct code_span *span = &walk->code.parts[message->part % CODE_PARTS];
    __u64 size = span->size - walk->sent;

    if (size > BLOCK_BYTES)
        size = BLOCK_BYTES;
    if (size == 0 || !block_read(&message->block, span->address + walk->sent, size)) {
        walk->sent = 0;
        return ++message->part == PART_SUMMARY;
    }
    message->width = span->width;
    walk->sent += size;
    return !send(walk, size, false);
}

__noinline int code_send(struct managed_walk *walk)
{
    if (!walk)
        return false;
    const struct code_source *code = &walk->code;
    struct code_summary *summary = &walk->message.block.summary;

    walk->sent = 0;
    walk->message.part = code->is_unread ? PART_SUMMARY : 0;
    if (!code->is_unread)
        repeat(MAX_MESSAGES, send_piece, walk);
    if (walk->message.part != PART_SUMMARY)
        return false;
    summary->fingerprint = walk->fingerprint;
    summary->format = code->format;
    summary->first_line = code->first_line;
    summary->unread_method = code->is_unread ? code->address : 0;
    summary->pid = walk->pid;
    summary->hotspot = walk->layout.hotspot;
    return send(walk, sizeof(*summary), code->is_unread);
}

__noinline __u32 code_number(struct managed_walk *walk)
{
    if (!walk)
        return 0;
    take_fingerprint(walk);
    __u64 fingerprint = walk->fingerprint;
    __u32 known = listed_number(fingerprint);
    if (known)
        return known;

    /*
     * Listed last, so that no stack can get ahead of the description. Two threads may
     * both be first; then the function has two numbers.
     */
    __u32 number = __sync_fetch_and_add(&last_code_number, 1) + 1;
    walk->message.number = number;
    if (!code_send(walk))
        return 0;
    bpf_map_update_elem(&code_numbers, &fingerprint, &number, BPF_NOEXIST);
    return number;
}
