/*
 * The sampled pages of an address space. A fault does not tell what it has
 * mapped, so a page counts only once it is settled, at the next look.
 */
#pragma once

#include "user/ledger/memory_books.h"

enum page_state {
    PAGE_UNKNOWN, /* not there, or its process has gone */
    PAGE_PRIVATE,
    PAGE_HUGE,
    PAGE_OF_FILE, /* or of shared memory */
};

struct page_witness {
    enum page_state (*state_of)(void *context, uint64_t address);
    void *context;
    bool shares_pages; /* through a fork. If not, a protected page was reused, not copied. */
};

typedef VEC(struct page *) page_list;

void pages_enter(struct memory_books *books, const struct memory_record *record,
                 struct raw_stack *stack);
void pages_release(struct memory_books *books, struct range range);
void pages_settle(struct memory_books *books, const struct page_witness *witness);

/* For mremap: takes pages out, and puts them back `shift` bytes on, which empties the list. */
page_list pages_lift(struct memory_books *books, struct range range);
void pages_put_back(struct memory_books *books, page_list *pages, uint64_t shift);
