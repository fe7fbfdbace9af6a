/* Reads the values of call frame information. A read that would pass the end gives false. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct byte_cursor {
    const uint8_t *next;
    const uint8_t *end;
};

/* Splits off the next `size` bytes. */
static inline bool byte_cursor_take(struct byte_cursor *cursor, uint64_t size,
                                    struct byte_cursor *part)
{
    if (cursor->next > cursor->end || size > (uint64_t)(cursor->end - cursor->next))
        return false;
    *part = (struct byte_cursor){cursor->next, cursor->next + size};
    cursor->next += size;
    return true;
}

static inline bool byte_cursor_read(struct byte_cursor *cursor, void *value, size_t size)
{
    struct byte_cursor part;

    if (!byte_cursor_take(cursor, size, &part))
        return false;
    memcpy(value, part.next, size);
    return true;
}

/* A signed value comes in two's complement, so that sums and products of it can't overflow. */
static inline bool byte_cursor_leb128(struct byte_cursor *cursor, bool is_signed, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;

        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && byte & 0x40 && shift + 7 < 64)
            *value |= UINT64_MAX << (shift + 7);
        return true;
    }
    return false;
}

/* Splits off bytes that follow their own count. */
static inline bool byte_cursor_block(struct byte_cursor *cursor, struct byte_cursor *block)
{
    uint64_t size;

    return byte_cursor_leb128(cursor, false, &size) && byte_cursor_take(cursor, size, block);
}
