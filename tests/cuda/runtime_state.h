/* What the files of the stand-in for libcudart share. None of it is exported. */
#pragma once

#include "tests/cuda/driver.h"
#include "tests/cuda/runtime.h"
#include "tests/workloads/workload.h"

#pragma GCC visibility push(hidden)

/* The real one, too, resets without _v2, and never calls cuMemAllocHost_v2. */
#define DRIVER_CALLS(X)             \
    X(cuInit)                       \
    X(cuDevicePrimaryCtxRetain)     \
    X(cuDevicePrimaryCtxReset)      \
    X(cuCtxGetCurrent)              \
    X(cuCtxSetCurrent)              \
    X(cuMemAlloc_v2)                \
    X(cuMemAllocManaged)            \
    X(cuMemAllocPitch_v2)           \
    X(cuMemHostAlloc)               \
    X(cuMemAllocAsync)              \
    X(cuMemAllocAsync_ptsz)         \
    X(cuMemAllocFromPoolAsync)      \
    X(cuMemAllocFromPoolAsync_ptsz) \
    X(cuMemFree_v2)                 \
    X(cuMemFreeHost)                \
    X(cuMemFreeAsync)               \
    X(cuMemFreeAsync_ptsz)          \
    X(cuMemHostRegister_v2)         \
    X(cuArray3DCreate_v2)           \
    X(cuGraphAddMemAllocNode)

#define DECLARE_SLOT(name) __typeof__(name) *name;

struct driver_table {
    DRIVER_CALLS(DECLARE_SLOT)
};

extern struct driver_table driver;

/* Loads the driver, and gives the thread a current context if it has none. */
int enter_context(void);

/* Rules out a tail call: the real entry points stay on the stack while the driver runs. */
static inline int after_call(int status)
{
    keep(NULL);
    return status;
}

#define IN_CONTEXT(call) after_call(enter_context() ?: driver.call)

#pragma GCC visibility pop
