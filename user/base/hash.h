/* uthash, with short forms for tables that are keyed by one field. */
#pragma once

#include "user/base/alloc.h"

#define uthash_malloc(size) must_calloc(1, size)
#include <uthash.h>

#define hash_add(table, field, entry) HASH_ADD(hh, table, field, sizeof((entry)->field), entry)

/* `key` must be an lvalue of the key field's type. */
#define hash_find(table, key)                              \
    ({                                                     \
        __typeof__(table) found_;                          \
        HASH_FIND(hh, table, &(key), sizeof(key), found_); \
        found_;                                            \
    })

/* In the order of insertion. The body may remove and free `entry`. */
#define hash_for_each(entry, table)                                   \
    for (__typeof__(*(table)) *entry = (table), *entry##_next = NULL; \
         entry && (entry##_next = entry->hh.next, 1); entry = entry##_next)

/* Empties the table and passes each entry to `destroy`. */
#define hash_destroy(table, destroy)        \
    do {                                    \
        __typeof__(table) first_ = (table); \
        HASH_CLEAR(hh, table);              \
        hash_for_each (doomed_, first_)     \
            destroy(doomed_);               \
    } while (0)
