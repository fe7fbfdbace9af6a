#include "user/ledger/pool_book.h"

#include "user/ledger/pool_buffers.h"

#include <sys/param.h>

enum { LARGEST_ERRNO = 4095 };

static void block_remove(struct books *books, struct pool_book *book, struct pool_block *block,
                         double now)
{
    range_set_for_each (struct pool_buffer, buffer, &book->buffers, block->range)
        buffer_set_blocks(buffer, buffer->blocks - (buffer->blocks > 0), now);
    block->account->in_use.bytes -= (int64_t)block->size;
    block->account->in_use.count--;
    tallies_subtract(&books->tallies, block->tally, block->size);
    range_set_remove(&book->blocks, &block->range);
    books_return_room(books, block);
}

static void block_add(struct visit *visit, unsigned empty_twins)
{
    struct pool_block *block = books_take_room(visit->books, sizeof(*block));
    if (!block)
        return;

    *block = (struct pool_block){visit->range, visit->size, visit->account,
                                 add_tally(visit, DOMAIN_POOL, visit->size), empty_twins};
    visit->account->in_use.bytes += (int64_t)visit->size;
    visit->account->in_use.count++;
    range_set_add(&visit->book->blocks, &block->range);
    range_set_for_each (struct pool_buffer, buffer, &visit->book->buffers, block->range)
        buffer_set_blocks(buffer, buffer->blocks + 1, visit->entry->time);
}

static bool keeps_buffers(const struct visit *visit)
{
    enum pool_caching caching = visit->book->pool->caching;

    return visit->device.has_addresses &&
           (caching == CACHES_EVERYWHERE ||
            (caching == CACHES_ON_GPU && visit->account->device >= 0));
}

static bool reports_totals(const struct visit *visit)
{
    return visit->entry->call->row->role == ROLE_POOL_REPORT;
}

static void find_buffers(struct visit *visit)
{
    const struct call_record *record = visit->entry->record;

    visit->account->has_heap_buffers |= record->buffer_address != 0;
    if (record->buffer_address != 0)
        buffer_add(visit, range_of(record->buffer_address, record->buffer_size),
                   record->flags & RECORD_BUFFER_IS_FRESH, false);
    claim_cuda_memory(visit);
    if (!reports_totals(visit))
        guess_buffers(visit, !visit->book->is_since_attach);
}

/*
 * A failed call may leave an old address in its out parameter. So may
 * one that returns the same block again.
 */
static bool has_failed(const struct visit *visit)
{
    const struct call_record *record = visit->entry->record;
    int status = (int)record->result;

    if (!(record->flags & RECORD_OUT_IS_UNCHANGED))
        return record->fields[FIELD_ADDRESS] == 0;
    return (status < 0 && status >= -LARGEST_ERRNO) ||
           range_set_first(&visit->book->blocks, range_of(visit->range.start, 1));
}

/*
 * Any block there was freed unseen, as by an arena's reset; or is this
 * one, as an inner call saw it; or is empty.
 */
static unsigned clear_place(struct visit *visit)
{
    unsigned empty_twins = 0;

    range_set_for_each (struct pool_block, old, &visit->book->blocks, visit->range) {
        if (old->size == 0 && old->range.start == visit->range.start)
            empty_twins = old->empty_twins + 1;
        block_remove(visit->books, visit->book, old, visit->entry->time);
    }
    return empty_twins;
}

static void enter_request(struct visit *visit)
{
    if (has_failed(visit)) {
        if (visit->size > 0)
            books_log_failure(visit->books, visit->entry,
                              place_of(visit->book, visit->account, DOMAIN_POOL), visit->size, 0);
        return;
    }
    if (visit->size > LARGEST_BLOCK) {
        blind_spots_add(&visit->books->blind_spots, BLIND_POOL_IMPLAUSIBLE, 1,
                        visit->book->pool->name);
        return;
    }
    unsigned empty_twins = clear_place(visit);
    if (keeps_buffers(visit))
        find_buffers(visit);
    block_add(visit, empty_twins);
    visit->account->requests++;
    visit->account->misses += visit->has_missed || !keeps_buffers(visit);
    visit->account->doubtful_requests += visit->has_guessed && !visit->has_missed;
}

static void enter_return(struct visit *visit)
{
    uint64_t address = entry_field(visit->entry, FIELD_ADDRESS);
    struct pool_block *block = range_set_first(&visit->book->blocks, range_of(address, 1));

    if (block && block->range.start == address) {
        visit->book->matched_frees++;
        if (block->empty_twins > 0)
            block->empty_twins--;
        else
            block_remove(visit->books, visit->book, block, visit->entry->time);
        return;
    }
    if (address == 0)
        return;
    visit->book->unmatched_frees++;
    blind_spots_add(&visit->books->blind_spots, BLIND_UNKNOWN_FREES, 1, NULL);
    if (!block && visit->size > 0 && visit->size <= LARGEST_BLOCK && keeps_buffers(visit) &&
        !reports_totals(visit))
        guess_buffers(visit, false);
}

static void log_flush(struct books *books, const struct entry *entry, struct site_place place,
                      uint64_t bytes, uint64_t buffers)
{
    struct event event = {
        .time = entry->time,
        .kind = EVENT_POOL_FLUSH,
        .pid = (pid_t)entry->record->pid,
        .place = place,
        .bytes = bytes,
        .count = buffers,
    };

    event_log_add(books->log, event, NULL);
}

static void enter_report(struct visit *visit, bool is_free)
{
    struct pool_account *account = visit->account;
    int64_t unseen_before = account->unseen_held;

    if (is_free)
        enter_return(visit);
    else
        enter_request(visit);
    account->unseen_in_use =
        (int64_t)MIN(entry_field(visit->entry, FIELD_TOTAL_IN_USE), LARGEST_BLOCK) -
        account->in_use.bytes;
    account->unseen_held =
        (int64_t)MIN(entry_field(visit->entry, FIELD_TOTAL_HELD), LARGEST_BLOCK) -
        account->buffer_bytes;
    if (account->unseen_frees > 0 && account->unseen_held < unseen_before)
        log_flush(visit->books, visit->entry, place_of(visit->book, account, DOMAIN_POOL),
                  (uint64_t)(unseen_before - account->unseen_held), account->unseen_frees);
    account->unseen_frees = 0;
}

static struct pool_book *book_of(struct books *books, const struct entry *entry)
{
    vec_for_each (book, &books->pools) {
        if ((*book)->pool == entry->call->pool)
            return *book;
    }
    struct pool_book *book = must_calloc(1, sizeof(*book));
    book->pool = entry->call->pool;
    book->is_since_attach = !(entry->record->flags & RECORD_SEEN_FROM_START);
    vec_push(&books->pools, book);
    return book;
}

static struct pool_account *account_of(struct pool_book *book, int device)
{
    vec_for_each (account, &book->accounts) {
        if ((*account)->device == device)
            return *account;
    }
    struct pool_account *account = must_calloc(1, sizeof(*account));
    account->device = device;
    TAILQ_INIT(&account->idle);
    vec_push(&book->accounts, account);
    return account;
}

void pools_enter(struct books *books, const struct entry *entry)
{
    enum call_role role = entry->call->row->role;
    struct visit visit = {books, .entry = entry, .device = pool_device_of(books, entry)};
    if (visit.device.is_foreign)
        return;

    bool is_free = role == ROLE_POOL_REPORT && (int64_t)entry_field(entry, FIELD_SIZE) < 0;
    visit.book = book_of(books, entry);
    visit.account = account_of(visit.book, visit.device.device);
    visit.size = is_free ? -entry_field(entry, FIELD_SIZE) : entry_field(entry, FIELD_SIZE);
    visit.range =
        range_of(entry_field(entry, FIELD_ADDRESS), visit.device.has_addresses ? visit.size : 1);
    if (role == ROLE_POOL_REPORT)
        enter_report(&visit, is_free);
    else if (role == ROLE_POOL_FREE)
        enter_return(&visit);
    else
        enter_request(&visit); /* a reported failure has no address, and so is one that failed */
}

static void release_from(struct books *books, const struct entry *entry, struct pool_book *book,
                         struct range range)
{
    range_set_for_each (struct pool_block, block, &book->blocks, range)
        block_remove(books, book, block, entry->time);
    range_set_for_each (struct pool_buffer, buffer, &book->buffers, range) {
        log_flush(books, entry, place_of(book, buffer->account, DOMAIN_POOL),
                  size_of(buffer->range), 1);
        buffer_remove(books, book, buffer);
    }
}

void pools_release_range(struct books *books, const struct entry *entry, struct range range)
{
    vec_for_each (book, &books->pools)
        release_from(books, entry, *book, range);
}

void pools_release_address(struct books *books, const struct entry *entry, uint64_t address)
{
    vec_for_each (book, &books->pools) {
        const struct pool_buffer *buffer = range_set_first(&(*book)->buffers, range_of(address, 1));

        if (buffer)
            release_from(books, entry, *book, buffer->range);
    }
}

void pools_release_unknown_cuda(struct books *books, const struct entry *entry, uint64_t address)
{
    pools_release_address(books, entry, address);
    vec_for_each (book, &books->pools) {
        vec_for_each (account, &(*book)->accounts)
            (*account)->unseen_frees += (*account)->unseen_held > 0;
    }
}

void pools_free(struct books *books)
{
    vec_for_each (entry, &books->pools) {
        struct pool_book *book = *entry;

        range_set_for_each (struct pool_buffer, buffer, &book->buffers, ALL_ADDRESSES)
            buffer_remove(books, book, buffer);
        range_set_for_each (struct pool_block, block, &book->blocks, ALL_ADDRESSES)
            block_remove(books, book, block, 0);
        vec_for_each (account, &book->accounts)
            free(*account);
        vec_free(&book->accounts);
        free(book);
    }
    vec_free(&books->pools);
}
