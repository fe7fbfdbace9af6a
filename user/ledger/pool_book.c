#include "user/ledger/pool_book.h"

#include "user/ledger/cuda_memory.h"
#include "user/ledger/pool_device.h"

#include <sys/param.h>

struct pool_block {
    struct range range;
    uint64_t size;
    struct pool_account *account;
    struct tally *tally;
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
};

static uint64_t size_of(struct range range)
{
    return range.end - range.start;
}

static struct site_place place_of(const struct pool_book *book, const struct pool_account *account,
                                  enum domain domain)
{
    return (struct site_place){book->pool->name, domain, account->device};
}

static struct tally *add_tally(const struct visit *visit, enum domain domain, uint64_t bytes)
{
    struct tally_key key = {visit->entry->stack, place_of(visit->book, visit->account, domain)};

    return tallies_add(&visit->books->tallies, key, bytes);
}

static void buffer_set_blocks(struct pool_buffer *buffer, size_t blocks, double now)
{
    if (buffer->blocks == 0)
        TAILQ_REMOVE(&buffer->account->idle, buffer, idle_link);
    buffer->blocks = blocks;
    buffer->idle_since = now;
    if (buffer->blocks == 0)
        TAILQ_INSERT_HEAD(&buffer->account->idle, buffer, idle_link);
}

static void buffer_remove(struct books *books, struct pool_book *book, struct pool_buffer *buffer)
{
    if (buffer->blocks == 0)
        TAILQ_REMOVE(&buffer->account->idle, buffer, idle_link);
    buffer->account->buffer_bytes -= (int64_t)size_of(buffer->range);
    tallies_subtract(&books->tallies, buffer->miss, size_of(buffer->range));
    range_set_remove(&book->buffers, &buffer->range);
    books_return_room(books, buffer);
}

/* It replaces any guesses within it. */
static void buffer_add(struct visit *visit, struct range range, bool is_miss, bool is_guessed)
{
    size_t blocks = 0;

    range_set_for_each (struct pool_buffer, old, &visit->book->buffers, range)
        buffer_remove(visit->books, visit->book, old);
    struct pool_buffer *buffer = books_take_room(visit->books, sizeof(*buffer));
    if (!buffer)
        return;

    *buffer = (struct pool_buffer){range, visit->account, .blocks = 1, .is_guessed = is_guessed};
    if (is_miss)
        buffer->miss = add_tally(visit, DOMAIN_POOL_MISS, size_of(range));
    visit->has_missed |= is_miss;
    visit->account->buffer_bytes += (int64_t)size_of(range);
    range_set_add(&visit->book->buffers, &buffer->range);
    range_set_for_each (struct pool_block, block, &visit->book->blocks, range)
        blocks++;
    buffer_set_blocks(buffer, blocks, visit->entry->time);
}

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

static void block_add(struct visit *visit)
{
    struct pool_block *block = books_take_room(visit->books, sizeof(*block));
    if (!block)
        return;

    *block = (struct pool_block){visit->range, visit->size, visit->account,
                                 add_tally(visit, DOMAIN_POOL, visit->size)};
    visit->account->in_use.bytes += (int64_t)visit->size;
    visit->account->in_use.count++;
    range_set_add(&visit->book->blocks, &block->range);
    range_set_for_each (struct pool_buffer, buffer, &visit->book->buffers, block->range)
        buffer_set_blocks(buffer, buffer->blocks + 1, visit->entry->time);
}

static void claim_cuda_memory(struct visit *visit)
{
    range_set_for_each (struct cuda_range, mapped, &visit->books->cuda_ranges, visit->range) {
        const struct pool_buffer *known = range_set_first(&visit->book->buffers, mapped->range);

        cuda_memory_learn_device(visit->books, mapped->memory, visit->account->device);
        if (!known || known->is_guessed)
            buffer_add(visit, mapped->range, true, false);
    }
}

static void buffer_extend(struct pool_buffer *buffer, uint64_t end)
{
    int64_t gain = (int64_t)(end - buffer->range.end);

    buffer->range.end = end;
    buffer->account->buffer_bytes += gain;
    if (buffer->miss)
        buffer->miss->bytes += gain;
}

/* The pool holds at least what it hands out, even if that came from mmap, or before the attach. */
static void guess_buffers(struct visit *visit, bool is_miss)
{
    struct pool_buffer *previous = NULL;

    for (struct range rest = visit->range; rest.start < rest.end;) {
        struct pool_buffer *next = range_set_first(&visit->book->buffers, rest);
        struct range gap = {rest.start, next ? next->range.start : rest.end};

        if (gap.start < gap.end && previous && previous->is_guessed)
            buffer_extend(previous, gap.end);
        else if (gap.start < gap.end)
            buffer_add(visit, gap, is_miss, true);
        rest.start = next ? next->range.end : rest.end;
        previous = next;
    }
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

    if (record->buffer_address != 0)
        buffer_add(visit, range_of(record->buffer_address, record->buffer_size),
                   record->flags & RECORD_BUFFER_IS_FRESH, false);
    claim_cuda_memory(visit);
    if (!reports_totals(visit))
        guess_buffers(visit, !visit->book->is_since_attach);
}

static void enter_request(struct visit *visit)
{
    if (entry_field(visit->entry, FIELD_ADDRESS) == 0) {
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
    /* Any block there was freed unseen, as by an arena's reset; or is this one, as an inner call
     * saw it. */
    range_set_for_each (struct pool_block, old, &visit->book->blocks, visit->range)
        block_remove(visit->books, visit->book, old, visit->entry->time);
    if (keeps_buffers(visit))
        find_buffers(visit);
    block_add(visit);
    visit->account->requests++;
    visit->account->misses += visit->has_missed || !keeps_buffers(visit);
}

static void enter_return(struct visit *visit)
{
    uint64_t address = entry_field(visit->entry, FIELD_ADDRESS);
    struct pool_block *block = range_set_first(&visit->book->blocks, range_of(address, 1));

    if (block && block->range.start == address) {
        block_remove(visit->books, visit->book, block, visit->entry->time);
        return;
    }
    if (address == 0)
        return;
    blind_spots_add(&visit->books->blind_spots, BLIND_UNKNOWN_FREES, 1, NULL);
    if (!block && visit->size > 0 && visit->size <= LARGEST_BLOCK && keeps_buffers(visit) &&
        !reports_totals(visit))
        guess_buffers(visit, false);
}

static void enter_report(struct visit *visit, bool is_free)
{
    struct pool_account *account = visit->account;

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

static void log_flush(struct books *books, const struct entry *entry, const struct pool_book *book,
                      const struct pool_buffer *buffer)
{
    struct event event = {
        .time = entry->time,
        .kind = EVENT_POOL_FLUSH,
        .pid = (pid_t)entry->record->pid,
        .place = place_of(book, buffer->account, DOMAIN_POOL),
        .bytes = size_of(buffer->range),
        .count = 1,
    };

    event_log_add(books->log, event, NULL);
}

static void release_from(struct books *books, const struct entry *entry, struct pool_book *book,
                         struct range range)
{
    range_set_for_each (struct pool_block, block, &book->blocks, range)
        block_remove(books, book, block, entry->time);
    range_set_for_each (struct pool_buffer, buffer, &book->buffers, range) {
        log_flush(books, entry, book, buffer);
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
