/* CUDA's live memory: plain allocations, and virtual memory management's handles and mappings. */
#pragma once

#include "user/ledger/cuda_contexts.h"

/* It lives while a range or a handle refers to it. */
struct cuda_memory {
    struct tally *tally;
    uint64_t size;
    struct cuda_owner owner;
    bool outlives_context;
    size_t users;
};

/* A member of books->cuda_ranges. */
struct cuda_range {
    struct range range;
    struct cuda_memory *memory;
};

/* Enters any CUDA call. */
void cuda_enter(struct books *books, const struct entry *entry);

/* For memory whose device was unknown until a pool named it. */
void cuda_memory_learn_device(struct books *books, struct cuda_memory *memory, int device);

void cuda_free(struct books *books);
