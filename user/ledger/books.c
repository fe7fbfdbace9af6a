#include "user/ledger/books.h"

void books_log_failure(struct books *books, const struct entry *entry, struct site_place place,
                       uint64_t bytes, int status)
{
    struct event event = {
        .time = entry->time,
        .kind = EVENT_ALLOCATION_FAILED,
        .pid = (pid_t)entry->record->pid,
        .place = place,
        .bytes = bytes,
        .count = 1,
        .status = status,
    };

    event_log_add(books->log, event, entry->stack);
}

void *books_take_room(struct books *books, size_t size)
{
    if (*books->room == 0) {
        blind_spots_add(&books->blind_spots, BLIND_CALLS_LOST, 1, "too many live blocks");
        return NULL;
    }
    --*books->room;
    return must_calloc(1, size);
}

void books_return_room(struct books *books, void *block)
{
    ++*books->room;
    free(block);
}
