/*
 * A pool's books. *Blocks* are what it hands out. *Buffers* are what it holds:
 * the heap or CUDA memory that its blocks lie in. One that holds no block is idle.
 * Buffers are never hooked; they are inferred from the blocks, and end when the
 * memory beneath them is freed. So a pool is described by two functions alone.
 */
#pragma once

#include "user/ledger/books.h"

#include <sys/queue.h>

struct pool_buffer {
    struct range range;
    struct pool_account *account;
    struct tally *miss; /* of the request that made the pool get it; NULL if that was not seen */
    size_t blocks;
    bool is_guessed; /* no memory was seen beneath it, so it is only as large as its blocks were */
    double idle_since;
    TAILQ_ENTRY(pool_buffer) idle_link;
};

/* A pool's totals on one device. */
struct pool_account {
    int device;
    bool has_heap_buffers;
    struct amount in_use;
    int64_t buffer_bytes;
    uint64_t requests;
    uint64_t misses;
    uint64_t doubtful_requests;     /* met from memory of unknown age: hits or misses */
    int64_t guessed_bytes;          /* of buffer_bytes */
    TAILQ_HEAD(, pool_buffer) idle; /* the most recently used first */

    /* What the pool itself reported, beyond what memwatch has seen. */
    int64_t unseen_in_use;
    int64_t unseen_held;
    uint64_t unseen_frees; /* of CUDA blocks of unknown size since then, which make that stale */
};

struct pool_book {
    const struct pool *pool;
    bool is_since_attach;
    uint64_t matched_frees;
    uint64_t unmatched_frees;
    struct range_set blocks;
    struct range_set buffers;
    VEC(struct pool_account *) accounts;
};

/* Enters any pool call. */
void pools_enter(struct books *books, const struct entry *entry);

/* Memory has gone back to the heap or to CUDA. The second is for a block of unknown size. */
void pools_release_range(struct books *books, const struct entry *entry, struct range range);
void pools_release_address(struct books *books, const struct entry *entry, uint64_t address);

/* CUDA memory that was never seen allocated has been freed. */
void pools_release_unknown_cuda(struct books *books, const struct entry *entry, uint64_t address);

void pools_free(struct books *books);
