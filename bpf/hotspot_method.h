/*
 * Finds a HotSpot method's names and lines. It compiles as BPF and as host code, which reads the
 * methods that BPF could not.
 */
#pragma once

#include "bpf/managed_walk.h"

#define BODY_HAS_LINES 1
#define WORD_SIZE 8ULL

/* False if it can't be read. */
static __always_inline bool hotspot_open_symbol(const struct hotspot_layout *layout, __u64 symbol,
                                                struct code_span *span)
{
    __u16 length = 0;

    if (!read_target(symbol + layout->symbol_length, &length, sizeof(length)))
        return false;
    *span = (struct code_span){symbol + layout->symbol_text,
                               length < LONGEST_CODE_TEXT ? length : LONGEST_CODE_TEXT, 0};
    return true;
}

static __always_inline bool hotspot_open_constant(const struct hotspot_layout *layout, __u64 pool,
                                                  __u16 index, struct code_span *span)
{
    return hotspot_open_symbol(layout, target_word(pool + layout->pool_size + index * WORD_SIZE),
                               span);
}

/* The table follows the bytecode. Its length is not kept, so the rest of the body is taken. */
static inline struct code_span hotspot_lines(const struct hotspot_layout *layout,
                                             const union target_block *header, __u64 body)
{
    __u64 start = (__u64)layout->body_size + block_short(header, layout->body_code_size);
    __u64 size = (__u32)block_int(header, layout->body_words) * WORD_SIZE - start;

    if (!(block_byte(header, layout->body_flags) & BODY_HAS_LINES))
        size = 0;
    return (struct code_span){body + start,
                              size < LONGEST_LINE_TABLE ? (__u32)size : LONGEST_LINE_TABLE, 0};
}

/* Fills in `code` for the method at code->address. False if part of it can't be read. */
static __always_inline bool hotspot_describe(const struct hotspot_layout *layout,
                                             union target_block *block, struct code_source *code)
{
    __u64 body = target_word(code->address + layout->method_body);
    __u16 source = 0;

    code->format = layout->format;
    code->first_line = 0;
    if (!block_read(block, body, layout->body_size))
        return false;
    __u64 pool = block_word(block, layout->body_pool);
    __u64 class = target_word(pool + layout->pool_class);

    code->parts[PART_LINES] = hotspot_lines(layout, block, body);
    code->parts[PART_FILE] = (struct code_span){0};
    return hotspot_open_constant(layout, pool, block_short(block, layout->body_name),
                                 &code->parts[PART_NAME]) &&
           hotspot_open_symbol(layout, target_word(class + layout->class_name),
                               &code->parts[PART_CLASS]) &&
           read_target(layout->pool_source ? pool + layout->pool_source
                                           : class + layout->class_source,
                       &source, sizeof(source)) &&
           (source == 0 || hotspot_open_constant(layout, pool, source, &code->parts[PART_FILE]));
}
