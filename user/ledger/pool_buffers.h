/* The upkeep of a pool's buffers, for pool_book.c, and the types that the two share. */
#pragma once

#include "user/ledger/pool_book.h"
#include "user/ledger/pool_device.h"

struct pool_block {
    struct range range;
    uint64_t size;
    struct pool_account *account;
    struct tally *tally;
    unsigned
        empty_twins; /* blocks of no size at the same address, whose frees are not this one's */
};

/* One call to one pool. */
struct visit {
    struct books *books;
    struct pool_book *book;
    const struct entry *entry;
    struct pool_account *account;
    struct pool_device device;
    uint64_t size;
    struct range range;
    bool has_missed;
    bool has_guessed;
};

static inline uint64_t size_of(struct range range)
{
    return range.end - range.start;
}

static inline struct site_place place_of(const struct pool_book *book,
                                         const struct pool_account *account, enum domain domain)
{
    return (struct site_place){book->pool->name, domain, account->device};
}

static inline struct tally *add_tally(const struct visit *visit, enum domain domain, uint64_t bytes)
{
    struct tally_key key = {visit->entry->stack, place_of(visit->book, visit->account, domain)};

    return tallies_add(&visit->books->tallies, key, bytes);
}

/* Moves it on or off the idle list, as needed. */
void buffer_set_blocks(struct pool_buffer *buffer, size_t blocks, double now);

/* It replaces any guesses within it. */
void buffer_add(struct visit *visit, struct range range, bool is_miss, bool is_guessed);
void buffer_remove(struct books *books, struct pool_book *book, struct pool_buffer *buffer);

/* Makes buffers of the CUDA blocks that the visit's block lies in. */
void claim_cuda_memory(struct visit *visit);

/* The pool holds at least what it hands out, even if that came from mmap, or before the attach. */
void guess_buffers(struct visit *visit, bool is_miss);
