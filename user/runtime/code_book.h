/* The functions that BPF has described, by number, in bounded memory. Not thread-safe. */
#pragma once

#include "user/runtime/code.h"

/* Tells BPF to forget a function, so that it describes it again when next it meets it. */
typedef void code_unlister(uint64_t fingerprint, void *context);

/* Beyond this the oldest are unlisted; beyond twice this, they are forgotten. */
struct code_budget {
    size_t count;
    size_t bytes;
};

/* Set the first three, and zero the rest. */
struct code_book {
    struct code_budget budget;
    code_unlister *unlist;
    void *context;

    struct code_entry *entries; /* oldest first */
    struct code_entry *oldest_listed;
    struct code_budget listed;
    struct code_budget kept;
};

void code_book_enter(struct code_book *book, const struct code_message *message, size_t size);

/* Names a managed frame as BPF encodes it. Retained; NULL if its function is not described. */
struct frame *code_book_frame(struct code_book *book, uint64_t frame);

void code_book_free(struct code_book *book);
