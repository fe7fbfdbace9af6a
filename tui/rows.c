#include "tui/rows.h"

#include <string.h>

struct rank {
    int64_t first;
    int64_t second;
    size_t index;
};

void rows_clear(row_list *rows)
{
    vec_for_each (row, rows)
        free(row->text);
    rows->count = 0;
}

/* Ties keep their order, which is that of the workers' ids and so the same in each snapshot. */
static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;

    if (a->first != b->first)
        return COMPARE(b->first, a->first);
    return a->second != b->second ? COMPARE(b->second, a->second) : COMPARE(a->index, b->index);
}

/* In place, a cycle at a time. */
static void permute(struct row *rows, struct rank *ranks, size_t count)
{
    for (size_t start = 0; start < count; start++) {
        struct row displaced = rows[start];
        size_t to = start;

        for (size_t from; (from = ranks[to].index) != start; to = from) {
            rows[to] = rows[from];
            ranks[to].index = to;
        }
        rows[to] = displaced;
        ranks[to].index = to;
    }
}

/* Rows are large, so it is their ranks that are sorted. */
void rows_sort(row_list *rows, size_t first, enum order order)
{
    size_t count = rows->count - first;
    if (count < 2)
        return;
    AUTO_FREE struct rank *ranks = must_calloc(count, sizeof(*ranks));

    for (size_t i = 0; i < count; i++) {
        const struct row *row = &rows->items[first + i];
        int64_t keys[] = {
            [ORDER_GROWTH] = row->growth, [ORDER_SIZE] = row->bytes, [ORDER_COUNT] = row->count};

        ranks[i] = (struct rank){keys[order], row->bytes, i};
    }
    qsort(ranks, count, sizeof(*ranks), compare_ranks);
    permute(rows->items + first, ranks, count);
}

uint64_t row_id(uint64_t parent, uint64_t part)
{
    uint64_t mixed = (parent + 1) * 0x9e3779b97f4a7c15U;

    return (mixed ^ mixed >> 29) + part;
}

uint64_t row_id_of_path(struct path_key key)
{
    uint64_t id = row_id(key.stack_key, (uintptr_t)key.place.pool);

    return row_id(row_id(id, (uint32_t)key.place.device),
                  2 * (uint64_t)key.place.domain + key.is_past);
}
