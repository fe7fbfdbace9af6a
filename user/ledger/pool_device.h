/* Works out which device a pool call is about. */
#pragma once

#include "user/ledger/books.h"

struct pool_device {
    int device;
    bool has_addresses; /* false where a block is an opaque handle, as in OpenCL */
    bool is_foreign;    /* the function also serves other allocators, and this call is theirs */
};

struct pool_device pool_device_of(struct books *books, const struct entry *entry);
