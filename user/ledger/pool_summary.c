#include "user/ledger/pool_summary.h"

#include "user/ledger/pool_book.h"

#include <sys/param.h>

enum { FEWEST_TELLING_FREES = 10 };

static void count_in(struct amount *amount, int64_t bytes)
{
    amount->bytes += bytes;
    amount->count++;
}

static void add_idle_buffer(struct pool_reading *reading, int64_t bytes, double age)
{
    size_t size_class = 0;
    size_t age_class = 0;

    while (size_class + 1 < POOL_SIZE_CLASSES && bytes > pool_size_class_limit(size_class))
        size_class++;
    while (age > pool_age_class_limit(age_class))
        age_class++;
    count_in(&reading->idle_by_size[size_class], bytes);
    count_in(&reading->idle_by_age[age_class], bytes);

    /* Buffers come in order of use, so those counted so far are the ones that a cap would keep. */
    for (size_t cap = 0; cap < POOL_CAPS && pool_cap_buffers(cap) <= reading->idle_buffers.count;
         cap++)
        reading->freed_by_cap[cap] += bytes;
    count_in(&reading->idle_buffers, bytes);
}

static struct pool_reading read_account(const struct pool_book *book,
                                        const struct pool_account *account, double now)
{
    struct pool_reading reading = {
        .name = book->pool->name,
        .device = account->device,
        .is_since_attach = book->is_since_attach,
        .in_use = {account->in_use.bytes + account->unseen_in_use, account->in_use.count},
        .requests = account->requests,
        .misses = account->misses,
        .unmatched_frees = book->unmatched_frees,
        .doubtful_requests = account->doubtful_requests,
        .estimated_bytes =
            account->guessed_bytes + (account->unseen_frees ? account->unseen_held : 0),
    };
    const struct pool_buffer *buffer;

    reading.held_bytes = MAX(account->buffer_bytes + account->unseen_held, reading.in_use.bytes);
    TAILQ_FOREACH (buffer, &account->idle, idle_link) {
        /*
         * In an arena a guess is the outline of an old block, and
         * nothing that could be released.
         */
        if (!(buffer->is_guessed && book->pool->is_arena))
            add_idle_buffer(&reading, (int64_t)(buffer->range.end - buffer->range.start),
                            now - buffer->idle_since);
    }
    return reading;
}

void pool_summary_add_all(const struct books *books, double now, pool_reading_list *readings)
{
    vec_for_each (book, &books->pools) {
        vec_for_each (account, &(*book)->accounts) {
            struct pool_reading reading = read_account(*book, *account, now);

            if (reading.requests > 0 || reading.held_bytes > 0)
                vec_push(readings, reading);
        }
    }
}

void pool_summary_add_doubts(const struct books *books, blind_spot_list *spots)
{
    vec_for_each (entry, &books->pools) {
        const struct pool_book *book = *entry;

        if (book->pool->is_users && book->blocks.root && book->matched_frees == 0 &&
            book->unmatched_frees >= FEWEST_TELLING_FREES)
            blind_spots_add(spots, BLIND_POOL_FREES_UNMATCHED, book->unmatched_frees,
                            book->pool->name);
    }
}

bool pool_summary_is_on_heap(const struct books *books, const char *name)
{
    vec_for_each (book, &books->pools) {
        vec_for_each (account, &(*book)->accounts) {
            if ((*book)->pool->name == name && (*account)->device == DEVICE_UNKNOWN)
                return (*account)->has_heap_buffers;
        }
    }
    return false;
}
