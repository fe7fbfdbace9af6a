/* What the files of the stand-in for libcuda.so.1 share. None of it is exported. */
#pragma once

#include <stdbool.h>

#include "tests/cuda/driver.h"
#include "tests/workloads/workload.h"

#pragma GCC visibility push(hidden)

/* Where a block counts: on a device, by its number, or one of these. */
enum { HOST = DEVICES, NOWHERE, PLACES };

struct context {
    bool is_alive;
    int device;
    int retains;
};

int lock_driver(void);
void unlock_driver(const int *held);

/* Holds the driver's lock until the function returns, which also rules out a tail call. */
#define LOCKED __attribute__((cleanup(unlock_driver), unused)) const int held = lock_driver()

/* Null if the thread has none that is alive. */
struct context *current_context(void);

/* A block without an owner outlives every context. On failure, `out` is left as it was. */
int take_block(void **out, size_t size, int place, const struct context *owner);
int drop_block(const void *address);
bool is_pinned(const void *address);
void drop_blocks_of(const struct context *owner);

static inline bool is_device(int device)
{
    return device >= 0 && device < DEVICES;
}

#pragma GCC visibility pop
