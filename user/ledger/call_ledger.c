#include "user/ledger/call_ledger.h"

#include "user/ledger/cuda_memory.h"
#include "user/ledger/pool_book.h"

void call_ledger_init(struct call_ledger *ledger, const struct registry *registry)
{
    *ledger = (struct call_ledger){
        .registry = registry, .log.stacks = &ledger->stacks, .room = MOST_BOOKED_BLOCKS};
}

void call_ledger_drop(struct call_ledger *ledger, struct books *books)
{
    hash_remove(ledger->books, books);
    pools_free(books);
    cuda_free(books);
    blind_spots_free(&books->blind_spots);
    free(books);
}

void call_ledger_free(struct call_ledger *ledger)
{
    while (ledger->books)
        call_ledger_drop(ledger, ledger->books);
    event_log_free(&ledger->log);
    raw_stacks_free(&ledger->stacks);
}

struct books *call_ledger_books(struct call_ledger *ledger, uint32_t space)
{
    return hash_find(ledger->books, space);
}

static struct books *open_books(struct call_ledger *ledger, uint32_t space)
{
    struct books *books = call_ledger_books(ledger, space);

    if (!books) {
        books = must_calloc(1, sizeof(*books));
        *books = (struct books){.space = space,
                                .tallies.stacks = &ledger->stacks,
                                .log = &ledger->log,
                                .room = &ledger->room};
        hash_add(ledger->books, space, books);
    }
    return books;
}

static void enter_heap_release(struct books *books, const struct entry *entry)
{
    uint64_t address = entry_field(entry, FIELD_ADDRESS);
    uint64_t size = entry_field(entry, FIELD_SIZE);

    if (size > 0)
        pools_release_range(books, entry, range_of(address, size));
    else
        pools_release_address(books, entry, address);
}

void call_ledger_enter(struct call_ledger *ledger, const struct call_record *record,
                       const struct site_message *stack)
{
    if (record->recipe >= ledger->registry->calls.count)
        return;
    struct books *books = open_books(ledger, record->space);
    struct entry entry = {
        .record = record,
        .call = &ledger->registry->calls.items[record->recipe],
        .stack = stack ? raw_stacks_intern(&ledger->stacks, stack) : NULL,
        .time = (double)record->time_ns / 1e9,
    };

    if (record->recipe == RECIPE_HEAP_RELEASE)
        enter_heap_release(books, &entry);
    else if (entry.call->pool)
        pools_enter(books, &entry);
    else
        cuda_enter(books, &entry);
    raw_stacks_release(&ledger->stacks, entry.stack);
}
