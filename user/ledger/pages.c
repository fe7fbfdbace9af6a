#include "user/ledger/pages.h"

#include "bpf/page_sampling.h"

#define PAGE_BYTES (1ULL << PAGE_BITS)
#define HUGE_PAGE_BYTES (1ULL << HUGE_PAGE_BITS)

/* A fault is reported as it begins, and clearing a huge page can take it past a look or two. */
enum { MOST_WAITS_FOR_FAULT = 3 };

struct page {
    struct range range;
    uint64_t number; /* where it was sampled, which decides whether it survives a thinning */
    struct raw_stack *stack;
    struct tally *tally;         /* NULL unless it is counted */
    struct tally *mapping_tally; /* the one whose resident bytes it is part of, or NULL */
    uint8_t level;
    uint8_t mapping_level;
    uint8_t flags;
    uint8_t waits;
    bool is_candidate;
    bool is_settled;
    TAILQ_ENTRY(page) link;
};

static bool is_huge(const struct page *page)
{
    return page->range.end - page->range.start == HUGE_PAGE_BYTES;
}

static uint64_t bytes_of(const struct page *page)
{
    return (page->range.end - page->range.start) << page->level;
}

static enum domain domain_of(const struct page *page, const struct mapping *mapping)
{
    if (page->flags & MEMORY_WAS_PROTECTED)
        return DOMAIN_PAGES_COPIED;
    if (mapping)
        return mapping->tally ? DOMAIN_PAGES : DOMAIN_PAGES_HEAP;
    return page->flags & (MEMORY_IS_BREAK | MEMORY_IS_ALLOCATORS) ? DOMAIN_PAGES_HEAP
                                                                  : DOMAIN_PAGES;
}

static void count(struct memory_books *books, struct page *page)
{
    const struct mapping *mapping = range_set_first(&books->mappings, page->range);
    struct tally_key key = {page->stack, {NULL, domain_of(page, mapping), DEVICE_HOST}};
    bool is_wholly_inside = mapping && mapping->range.start <= page->range.start &&
                            mapping->range.end >= page->range.end;

    page->tally = tallies_add(&books->tallies, key, bytes_of(page));
    if (is_wholly_inside && mapping->tally && !mapping->is_populated) {
        /* The page holds that tally, which a full table of mappings could otherwise take away. */
        page->mapping_tally = mapping->tally;
        page->mapping_level = (uint8_t)mapping->level;
        tally_hold(mapping->tally);
        mapping->tally->resident_bytes += (int64_t)(bytes_of(page) << mapping->level);
    }
}

static void discount(struct memory_books *books, struct page *page)
{
    if (page->mapping_tally)
        page->mapping_tally->resident_bytes -= (int64_t)(bytes_of(page) << page->mapping_level);
    tallies_let_go(&books->tallies, page->mapping_tally);
    tallies_subtract(&books->tallies, page->tally, bytes_of(page));
    page->tally = page->mapping_tally = NULL;
}

static struct range_set *set_of(struct memory_books *books, const struct page *page)
{
    return page->is_candidate ? &books->huge_candidates : &books->pages;
}

static void insert(struct memory_books *books, struct page *page)
{
    range_set_add(set_of(books, page), &page->range);
    books->page_count += !is_huge(page);
    if (page->is_settled)
        count(books, page);
    else
        TAILQ_INSERT_TAIL(&books->unsettled, page, link);
}

static void lift(struct memory_books *books, struct page *page)
{
    range_set_remove(set_of(books, page), &page->range);
    books->page_count -= !is_huge(page);
    if (page->is_settled)
        discount(books, page);
    else
        TAILQ_REMOVE(&books->unsettled, page, link);
}

static void destroy(struct memory_books *books, struct page *page)
{
    raw_stacks_release(books->tallies.stacks, page->stack);
    free(page);
}

static void release_from(struct memory_books *books, struct range_set *set, struct range range)
{
    range_set_for_each (struct page, page, set, range) {
        lift(books, page);
        destroy(books, page);
    }
}

void pages_release(struct memory_books *books, struct range range)
{
    release_from(books, &books->pages, range);
    release_from(books, &books->huge_candidates, range);
}

/* Brings a small page up to the books' finest level. False if it is not sampled there. */
static bool promote(const struct memory_books *books, struct page *page)
{
    for (; !is_huge(page) && page->level < books->finest_level; page->level++) {
        if (!page_survives(page->number, page->level))
            return false;
    }
    return true;
}

static void thin_out(struct memory_books *books)
{
    books->finest_level++;
    range_set_for_each (struct page, page, &books->pages, ALL_ADDRESSES) {
        lift(books, page);
        if (promote(books, page))
            insert(books, page);
        else
            destroy(books, page);
    }
}

void pages_enter(struct memory_books *books, const struct memory_record *record,
                 struct raw_stack *stack)
{
    bool is_candidate = record->kind == MEMORY_MAYBE_HUGE_PAGE;
    uint64_t size = is_candidate ? HUGE_PAGE_BYTES : PAGE_BYTES;
    struct page sample = {.range = range_of(record->address / size * size, size),
                          .number = record->address >> PAGE_BITS,
                          .level = (uint8_t)record->level,
                          .flags = record->flags,
                          .is_candidate = is_candidate};

    /* A page of its own that a fork has protected keeps the stack that first wrote to it. */
    if (record->flags & MEMORY_WAS_PROTECTED && range_set_first(&books->pages, sample.range))
        return;
    release_from(books, set_of(books, &sample), sample.range);
    if (!promote(books, &sample))
        return;

    struct page *page = must_calloc(1, sizeof(*page));
    *page = sample;
    page->stack = raw_stack_retain(stack);
    insert(books, page);
}

static bool is_confirmed(const struct page *page, enum page_state state, bool shares_pages)
{
    if (page->is_candidate)
        return state == PAGE_HUGE;
    return state != PAGE_HUGE && state != PAGE_OF_FILE &&
           (shares_pages || !(page->flags & MEMORY_WAS_PROTECTED));
}

static void settle(struct memory_books *books, struct page *page)
{
    release_from(books, &books->pages, page->range);
    page->is_candidate = false;
    page->is_settled = true;
    insert(books, page);
}

void pages_settle(struct memory_books *books, const struct page_witness *witness)
{
    page_list waiting = {0};

    while (!TAILQ_EMPTY(&books->unsettled)) {
        struct page *page = TAILQ_FIRST(&books->unsettled);
        enum page_state state = witness->state_of(witness->context, page->range.start);

        lift(books, page);
        if (is_confirmed(page, state, witness->shares_pages))
            settle(books, page);
        else if (page->is_candidate && state == PAGE_UNKNOWN &&
                 page->waits++ < MOST_WAITS_FOR_FAULT)
            vec_push(&waiting, page);
        else
            destroy(books, page);
    }
    vec_for_each (page, &waiting)
        insert(books, *page);
    vec_free(&waiting);
    while (books->page_count > MOST_SAMPLED_PAGES && books->finest_level < COARSEST_LEVEL)
        thin_out(books);
}

page_list pages_lift(struct memory_books *books, struct range range)
{
    page_list lifted = {0};

    range_set_for_each (struct page, page, &books->pages, range) {
        lift(books, page);
        vec_push(&lifted, page);
    }
    return lifted;
}

void pages_put_back(struct memory_books *books, page_list *pages, uint64_t shift)
{
    vec_for_each (entry, pages) {
        struct page *page = *entry;

        page->range = range_of(page->range.start + shift, page->range.end - page->range.start);
        release_from(books, &books->pages, page->range);
        insert(books, page);
    }
    vec_free(pages);
}
