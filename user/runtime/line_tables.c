#include "user/runtime/line_tables.h"

#include "bpf/abi/hotspot_number.h"

#include <limits.h>
#include <stdbool.h>

struct reader {
    const struct line_table *table;
    uint32_t offset;
};

static bool has_more(const struct reader *reader)
{
    return reader->offset < reader->table->size;
}

/* Past the end lie zeroes. */
static uint8_t peek(const struct reader *reader, size_t ahead)
{
    size_t offset = reader->offset + ahead;

    return offset < reader->table->size ? reader->table->bytes[offset] : 0;
}

static uint8_t take(struct reader *reader)
{
    uint8_t byte = peek(reader, 0);

    reader->offset++;
    return byte;
}

/* Pairs of steps, in bytes and in lines, to where the next line starts. */
static int64_t find_python_3_8(struct reader *reader, uint32_t position)
{
    int64_t line = reader->table->first_line;
    uint64_t start = 0;

    while (has_more(reader) && (start += take(reader)) <= position)
        line += (int8_t)take(reader);
    /* A table may be empty or end early by right, so one that was cut short can't be trusted. */
    return has_more(reader) || reader->table->size < LONGEST_LINE_TABLE ? line : 0;
}

/* Pairs of a range's length in bytes and the step to its line. Positions count two bytes. */
static int64_t find_python_3_10(struct reader *reader, uint32_t position)
{
    int64_t line = reader->table->first_line;
    uint64_t end = 0;

    while (has_more(reader)) {
        end += take(reader);
        int8_t step = (int8_t)take(reader);

        line += step == INT8_MIN ? 0 : step;
        if (position * 2ULL < end)
            return step == INT8_MIN ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, the lowest first, with the sign in the lowest of all. */
static int64_t take_python_number(struct reader *reader)
{
    enum { BITS = 6, GOES_ON = 1 << BITS };
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 32; shift += BITS) {
        uint8_t byte = take(reader);

        number |= (uint64_t)(byte % GOES_ON) << shift;
        if (!(byte & GOES_ON))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* An entry's first byte, and no other, has its top bit set; then come its kind and its length. */
static int64_t find_python_3_11(struct reader *reader, uint32_t position)
{
    enum { STARTS_ENTRY = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    int64_t line = reader->table->first_line;
    uint64_t end = 0;

    while (has_more(reader)) {
        uint8_t first = take(reader);
        int kind = first >> 3 & 0xf;

        if (!(first & STARTS_ENTRY))
            continue;
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += take_python_number(reader);
        else if (kind > SAME_LINE && kind < NO_COLUMNS)
            line += kind - SAME_LINE;
        end += (first & 7) + 1;
        if (position < end)
            return kind == NO_LINE ? 0 : line;
    }
    return 0;
}

static int64_t take_hotspot_number(struct reader *reader)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < NUMBER_MOST_BYTES; i++)
        bytes |= (uint64_t)peek(reader, i) << i * CHAR_BIT;
    uint32_t number = hotspot_number(bytes, reader->table->format, &reader->offset);
    return number & 1 ? -(int64_t)(number >> 1) - 1 : number >> 1;
}

/* Steps to where each line starts, in no certain order: both in one byte, or after an escape. */
static int64_t find_hotspot(struct reader *reader, uint32_t position)
{
    enum { END = 0, ESCAPE = 0xff };
    int64_t start = 0;
    int64_t line = 0;
    int64_t best_start = 0;
    int64_t best_line = 0;

    for (uint8_t byte; (byte = take(reader)) != END;) {
        start += byte == ESCAPE ? take_hotspot_number(reader) : byte >> 3;
        line += byte == ESCAPE ? take_hotspot_number(reader) : byte & 7;
        if (start == position)
            return line;
        if (start < position && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return best_line;
}

int line_table_find(const struct line_table *table, uint32_t position)
{
    static int64_t (*const FINDERS[CODE_FORMATS])(struct reader *, uint32_t) = {
        [CODE_PYTHON_3_8] = find_python_3_8,   [CODE_PYTHON_3_10] = find_python_3_10,
        [CODE_PYTHON_3_11] = find_python_3_11, [CODE_HOTSPOT_11] = find_hotspot,
        [CODE_HOTSPOT_21] = find_hotspot,
    };
    if (position == POSITION_UNKNOWN || table->format >= CODE_FORMATS)
        return 0;

    int64_t line = FINDERS[table->format](&(struct reader){table, 0}, position);
    return line > 0 && line <= INT_MAX ? (int)line : 0;
}
