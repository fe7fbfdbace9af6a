/* Typed growable arrays. A zeroed one is empty. */
#pragma once

#include "user/base/alloc.h"

#include <stdlib.h>

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Variadic so that the value can be a compound literal. */
#define vec_push(vec, ...)                                                                         \
    ((vec)->items = vec_reserve((vec)->items, (vec)->count, &(vec)->capacity, vec_item_size(vec)), \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

/* `item` points at each element in turn. The array must not grow meanwhile. */
#define vec_for_each(item, vec)                          \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         (vec)->count > 0 && item < (vec)->items + (vec)->count; item++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

#define vec_free(vec) \
    (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0, (void)0)

/* How many elements of a sorted array have a uint64_t `field` that is at most `key`. */
#define vec_count_up_to(vec, field, key)                               \
    sorted_count_up_to((vec)->items, (vec)->count, vec_item_size(vec), \
                       offsetof(__typeof__(*(vec)->items), field), key)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* For the macros above. */
void *vec_reserve(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, size_t key_offset,
                          unsigned long key);
