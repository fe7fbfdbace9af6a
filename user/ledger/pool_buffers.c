#include "user/ledger/pool_buffers.h"

#include "user/ledger/cuda_memory.h"

static void count_buffer_bytes(const struct pool_buffer *buffer, int64_t bytes)
{
    buffer->account->buffer_bytes += bytes;
    buffer->account->guessed_bytes += buffer->is_guessed ? bytes : 0;
}

void buffer_set_blocks(struct pool_buffer *buffer, size_t blocks, double now)
{
    if (buffer->blocks == 0)
        TAILQ_REMOVE(&buffer->account->idle, buffer, idle_link);
    buffer->blocks = blocks;
    buffer->idle_since = now;
    if (buffer->blocks == 0)
        TAILQ_INSERT_HEAD(&buffer->account->idle, buffer, idle_link);
}

void buffer_remove(struct books *books, struct pool_book *book, struct pool_buffer *buffer)
{
    if (buffer->blocks == 0)
        TAILQ_REMOVE(&buffer->account->idle, buffer, idle_link);
    count_buffer_bytes(buffer, -(int64_t)size_of(buffer->range));
    tallies_subtract(&books->tallies, buffer->miss, size_of(buffer->range));
    range_set_remove(&book->buffers, &buffer->range);
    books_return_room(books, buffer);
}

void buffer_add(struct visit *visit, struct range range, bool is_miss, bool is_guessed)
{
    size_t blocks = 0;

    range_set_for_each (struct pool_buffer, old, &visit->book->buffers, range)
        buffer_remove(visit->books, visit->book, old);
    /* Its block will find no room either, and that counts the call as lost. */
    if (*visit->books->room == 0)
        return;
    struct pool_buffer *buffer = books_take_room(visit->books, sizeof(*buffer));

    *buffer = (struct pool_buffer){range, visit->account, .blocks = 1, .is_guessed = is_guessed};
    if (is_miss)
        buffer->miss = add_tally(visit, DOMAIN_POOL_MISS, size_of(range));
    visit->has_missed |= is_miss;
    visit->has_guessed |= is_guessed;
    count_buffer_bytes(buffer, (int64_t)size_of(range));
    range_set_add(&visit->book->buffers, &buffer->range);
    range_set_for_each (struct pool_block, block, &visit->book->blocks, range)
        blocks++;
    buffer_set_blocks(buffer, blocks, visit->entry->time);
}

void claim_cuda_memory(struct visit *visit)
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
    count_buffer_bytes(buffer, gain);
    if (buffer->miss)
        buffer->miss->bytes += gain;
}

void guess_buffers(struct visit *visit, bool is_miss)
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
