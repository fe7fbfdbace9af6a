/* uthash, with short forms for tables that are keyed by one field. */
#pragma once

#include "user/base/alloc.h"

#define uthash_malloc(size) must_calloc(1, size)
#define HASH_FUNCTION(key, size, result) ((result) = hash_bytes(key, size))
#include <assert.h>
#include <uthash.h>

/* uthash's own function, kept out of line: it is long, and would be expanded at every use. */
unsigned hash_bytes(const void *key, size_t size);

#define hash_remove(table, entry) hash_remove_by(hh, table, entry)
#define hash_remove_by(handle, table, entry) \
    do {                                     \
        assert(table);                       \
        HASH_DELETE(handle, table, entry);   \
    } while (0)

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
