/* One address space's mappings and sampled pages. Does no I/O. Not thread-safe. */
#pragma once

#include "bpf/abi/memory.h"
#include "user/ledger/ranges.h"
#include "user/ledger/tallies.h"

#include <sys/queue.h>

/* Beyond the first, pages are sampled more thinly. Beyond the second, mappings are lost. */
#define MOST_SAMPLED_PAGES 16384
#define MOST_MAPPINGS 131072

struct mapping {
    struct range range;
    struct tally *tally; /* NULL if it is an allocator's */
    unsigned level;
    bool is_populated;
};

struct memory_books {
    uint32_t space;
    struct tallies tallies;
    struct range_set mappings;
    size_t mapping_count;
    uint64_t mappings_lost;

    struct range_set pages;
    struct range_set huge_candidates;
    TAILQ_HEAD(, page) unsettled;
    size_t page_count;
    unsigned finest_level;

    uint64_t records_lost; /* as of the last look */
    UT_hash_handle hh;
};

struct memory_books *memory_books_create(uint32_t space, struct raw_stacks *stacks);
void memory_books_destroy(struct memory_books *books);

/* `stack` is NULL unless the record has one. */
void memory_books_enter(struct memory_books *books, const struct memory_record *record,
                        struct raw_stack *stack);

/* Forgets all that it holds. */
void memory_books_clear(struct memory_books *books);
