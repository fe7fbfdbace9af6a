#include "user/ledger/memory_books.h"

#include "bpf/page_sampling.h"
#include "user/ledger/pages.h"

#include <sys/param.h>

struct memory_books *memory_books_create(uint32_t space, struct raw_stacks *stacks)
{
    struct memory_books *books = must_calloc(1, sizeof(*books));

    *books = (struct memory_books){
        .space = space, .tallies.stacks = stacks, .finest_level = FINEST_PAGE_LEVEL};
    TAILQ_INIT(&books->unsettled);
    return books;
}

static int64_t weighted_size(const struct mapping *mapping)
{
    /* The cap keeps sums of huge, thinly sampled reservations from overflowing. */
    return (int64_t)MIN((mapping->range.end - mapping->range.start) << mapping->level, 1ULL << 47);
}

/* Books `range` with the owner of `like`, whose tally need not count it yet. */
static void add_mapping(struct memory_books *books, const struct mapping *like,
                        const struct tally_key *key, struct range range)
{
    if (range.start >= range.end)
        return;
    if (books->mapping_count >= MOST_MAPPINGS) {
        books->mappings_lost++;
        return;
    }
    struct mapping *mapping = must_calloc(1, sizeof(*mapping));

    *mapping = (struct mapping){range, NULL, like->level, like->is_populated};
    if (key) {
        mapping->tally = tallies_add(&books->tallies, *key, (uint64_t)weighted_size(mapping));
        mapping->tally->is_sampled |= mapping->level > 0;
        mapping->tally->resident_bytes += mapping->is_populated ? weighted_size(mapping) : 0;
    }
    range_set_add(&books->mappings, &mapping->range);
    books->mapping_count++;
}

static void add_like(struct memory_books *books, const struct mapping *like, struct range range)
{
    add_mapping(books, like, like->tally ? &like->tally->key : NULL, range);
}

static void lift_mapping(struct memory_books *books, struct mapping *mapping)
{
    range_set_remove(&books->mappings, &mapping->range);
    books->mapping_count--;
}

/* After its remains have been booked, so that their tally never goes in between. */
static void drop_lifted(struct memory_books *books, struct mapping *mapping)
{
    if (mapping->tally && mapping->is_populated)
        mapping->tally->resident_bytes -= weighted_size(mapping);
    tallies_subtract(&books->tallies, mapping->tally, (uint64_t)weighted_size(mapping));
    free(mapping);
}

static void unmap(struct memory_books *books, struct range range)
{
    pages_release(books, range);
    range_set_for_each (struct mapping, mapping, &books->mappings, range) {
        lift_mapping(books, mapping);
        add_like(books, mapping, (struct range){mapping->range.start, range.start});
        add_like(books, mapping, (struct range){range.end, mapping->range.end});
        drop_lifted(books, mapping);
    }
}

/* The pages of an allocator's break are known without it, and others need a stack. */
static void book_new_memory(struct memory_books *books, const struct memory_record *record,
                            struct raw_stack *stack, struct range range)
{
    struct mapping like = {.level = record->level,
                           .is_populated = record->flags & MEMORY_IS_POPULATED};
    struct tally_key key = {
        stack,
        {NULL, record->flags & MEMORY_IS_SHARED ? DOMAIN_MMAP_SHARED : DOMAIN_MMAP, DEVICE_HOST}};

    if (!(record->flags & MEMORY_IS_ALLOCATORS) && stack)
        add_mapping(books, &like, &key, range);
    else if (record->flags & MEMORY_IS_ALLOCATORS && !(record->flags & MEMORY_IS_BREAK))
        add_mapping(books, &like, NULL, range);
}

/* A mapping keeps its first stack. Of one from before the attach, only what it gains is booked. */
static void remap(struct memory_books *books, const struct memory_record *record,
                  struct raw_stack *stack)
{
    struct range from = range_of(record->old_address, record->old_size);
    struct range to = range_of(record->address, record->size);
    struct mapping *old = range_set_first(&books->mappings, from);
    struct mapping like = old ? *old : (struct mapping){0};
    page_list moved = pages_lift(books, range_of(from.start, MIN(record->old_size, record->size)));

    if (like.tally)
        tally_hold(like.tally);
    if (record->old_size > 0)
        unmap(books, from);
    unmap(books, to);
    if (old)
        add_like(books, &like, to);
    else
        book_new_memory(books, record, stack, (struct range){to.start + record->old_size, to.end});
    tallies_let_go(&books->tallies, like.tally);
    pages_put_back(books, &moved, to.start - from.start);
}

void memory_books_enter(struct memory_books *books, const struct memory_record *record,
                        struct raw_stack *stack)
{
    struct range range = range_of(record->address, record->size);

    if (record->kind == MEMORY_MAP || record->kind == MEMORY_UNMAP)
        unmap(books, range);
    if (record->kind == MEMORY_MAP)
        book_new_memory(books, record, stack, range);
    else if (record->kind == MEMORY_REMAP)
        remap(books, record, stack);
    else if (record->kind == MEMORY_DISCARD)
        pages_release(books, range);
    else if (record->kind != MEMORY_UNMAP && stack)
        pages_enter(books, record, stack);
}

void memory_books_clear(struct memory_books *books)
{
    unmap(books, ALL_ADDRESSES);
}

void memory_books_destroy(struct memory_books *books)
{
    memory_books_clear(books);
    free(books);
}
