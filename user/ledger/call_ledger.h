/* Keeps the books of CUDA memory and pools from BPF's records. Does no I/O. Not thread-safe. */
#pragma once

#include "user/ledger/books.h"

struct call_ledger {
    const struct registry *registry;
    struct raw_stacks stacks;
    struct event_log log;
    struct books *books; /* by address space */
    size_t room;
};

/* It must not move afterwards. */
void call_ledger_init(struct call_ledger *ledger, const struct registry *registry);
void call_ledger_free(struct call_ledger *ledger);

/* `stack` is NULL unless the record has one. */
void call_ledger_enter(struct call_ledger *ledger, const struct call_record *record,
                       const struct site_message *stack);

/* NULL if that address space has made no recorded call. */
struct books *call_ledger_books(struct call_ledger *ledger, uint32_t space);
void call_ledger_drop(struct call_ledger *ledger, struct books *books);
