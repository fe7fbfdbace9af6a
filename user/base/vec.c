#include "user/base/vec.h"

#include <stdint.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

void *vec_reserve(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    return must_realloc(items, *capacity, item_size);
}

size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, size_t key_offset,
                          unsigned long key)
{
    size_t low = 0;
    size_t high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t middle_key;

        memcpy(&middle_key, (const char *)items + middle * item_size + key_offset,
               sizeof(middle_key));
        if (middle_key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
