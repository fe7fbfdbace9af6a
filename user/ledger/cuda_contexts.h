/* Which context, and so which device, each thread is using. CUDA's allocation calls don't say. */
#pragma once

#include "user/ledger/books.h"

/* As much as is known: the context may be 0, and the device DEVICE_UNKNOWN. */
struct cuda_owner {
    uint64_t context;
    int device;
    bool is_private; /* made by cuCtxCreate, as opposed to the device's primary context */
};

struct cuda_owner cuda_contexts_current(struct books *books, const struct entry *entry);

/* Enters a call about devices or contexts. True if it frees all memory of `*doomed`. */
bool cuda_contexts_enter(struct books *books, const struct entry *entry, struct cuda_owner *doomed);

/*
 * Whether the thread's last free was of this address too, as when
 * the runtime goes on to the driver.
 */
bool cuda_contexts_repeats_free(struct books *books, const struct entry *entry);

void cuda_contexts_free(struct books *books);
