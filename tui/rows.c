#include "tui/rows.h"

#include "tui/prefetch.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

struct rank {
    uint64_t key; /* how far it is below the greatest */
    size_t index;
};

void rows_clear(row_list *rows)
{
    vec_for_each (row, rows)
        free(row->text);
    rows->count = 0;
}

static void sort_by_digit(const struct rank *from, struct rank *to, size_t count, int shift)
{
    size_t starts[DIGITS + 1] = {0};

    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/*
 * A stable radix sort by `values[rank.index]`, since qsort() would use up the time that a key has.
 * It goes to and fro between the halves of `ranks`, and leaves the result in the first.
 */
static void sort_ranks(struct rank *ranks, const int64_t *values, size_t count)
{
    int64_t greatest = INT64_MIN;
    uint64_t bits = 0;
    size_t half = 0;

    for (size_t i = 0; i < count; i++)
        greatest = values[i] > greatest ? values[i] : greatest;
    for (size_t i = 0; i < count; i++) {
        ranks[i].key = (uint64_t)greatest - (uint64_t)values[ranks[i].index];
        bits |= ranks[i].key;
    }
    for (int shift = 0; shift < 64 && bits >> shift; shift += DIGIT_BITS, half = count - half)
        sort_by_digit(ranks + half, ranks + count - half, count, shift);
    if (half != 0)
        memcpy(ranks, ranks + half, count * sizeof(*ranks));
}

/* Ties keep their order, which is the same from one snapshot to the next. */
void rows_sort(row_list *rows, row_list *spare, size_t first, enum order order)
{
    size_t count = rows->count - first;
    AUTO_FREE struct rank *ranks = must_calloc(2 * count, sizeof(*ranks));
    AUTO_FREE int64_t *values = must_calloc(2 * count, sizeof(*values));
    row_list sorted = *spare;

    for (size_t i = 0; i < count; i++) {
        const struct row *row = &rows->items[first + i];

        ranks[i].index = i;
        values[i] = row->bytes;
        values[count + i] = order == ORDER_COUNT ? row->count : row->growth;
    }
    sort_ranks(ranks, values, count);
    if (order != ORDER_SIZE)
        sort_ranks(ranks, values + count, count);
    sorted.count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (i >= first && i + LOOK_AHEAD < rows->count)
            prefetch(&rows->items[first + ranks[i - first + LOOK_AHEAD].index], sizeof(struct row));
        vec_push(&sorted, rows->items[i < first ? i : first + ranks[i - first].index]);
    }
    *spare = *rows;
    *rows = sorted;
}
