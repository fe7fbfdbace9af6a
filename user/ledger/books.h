/* One address space's CUDA and pool state, and a recorded call that is being entered into it. */
#pragma once

#include "user/catalog/registry.h"
#include "user/ledger/event_log.h"
#include "user/ledger/ranges.h"
#include "user/ledger/tallies.h"

/* Over all workers, since these live in memwatch's own memory. */
#define MOST_BOOKED_BLOCKS 2000000

/*
 * More than any machine has. A wrong --pool can take anything for a
 * size, and sums must not overflow.
 */
#define LARGEST_BLOCK (1ULL << 41)

struct books {
    uint32_t space;
    struct tallies tallies;
    struct event_log *log;
    blind_spot_list blind_spots;
    size_t *room; /* for more blocks and buffers; shared by all books */

    uint64_t unknown_cuda_frees;
    struct range_set cuda_ranges;
    struct cuda_handle *cuda_handles;
    struct cuda_context *cuda_contexts;
    struct cuda_thread *cuda_threads;
    VEC(struct pool_book *) pools;
    UT_hash_handle hh;
};

struct entry {
    const struct call_record *record;
    const struct registered_call *call;
    struct raw_stack *stack; /* NULL unless the recipe takes one */
    double time;
};

static inline uint64_t entry_field(const struct entry *entry, enum record_field field)
{
    return entry->record->fields[field];
}

static inline bool entry_has(const struct entry *entry, enum record_field field)
{
    return entry->call->recipe.fields[field].source != 0;
}

/* `status` is CUDA's, or 0. */
void books_log_failure(struct books *books, const struct entry *entry, struct site_place place,
                       uint64_t bytes, int status);

/* Zeroed memory for a block or a buffer; NULL, with a blind spot, if there are too many. */
void *books_take_room(struct books *books, size_t size);
void books_return_room(struct books *books, void *block);
