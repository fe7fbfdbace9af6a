/* The CUDA runtime's and driver's calls. All return a 32-bit status, in which 0 is success. */
#include "user/catalog/row_macros.h"

/* clang-format off */
#define CALL(name, what, ...) {.symbol = (name), .role = ROLE_CUDA_##what, .fields = {__VA_ARGS__}}
#define OUT_AND_SIZE          ADDRESS OUT(1), SIZE ARG(2)
#define PITCHED               ADDRESS OUT(1), PITCH OUT(2), SIZE ARG(3), ROWS ARG(4)

/*
 * Left out on purpose: the driver's names without _v2, which take 32-bit
 * addresses; cudaHostRegister, whose memory is the heap's; and cudaGetDevice,
 * which frameworks call so often that a probe would slow them.
 */
const struct call_row CUDA_CALLS[] = {
    CALL("cudaMalloc",                   ALLOCATE_DEVICE,  OUT_AND_SIZE),
    CALL("cuMemAlloc_v2",                ALLOCATE_DEVICE,  OUT_AND_SIZE),
    CALL("cudaMallocPitch",              ALLOCATE_DEVICE,  PITCHED),
    CALL("cuMemAllocPitch_v2",           ALLOCATE_DEVICE,  PITCHED),
    CALL("cudaMalloc3D",                 ALLOCATE_DEVICE,  ADDRESS OUT(1), PITCH WORD_AT(1, 8),
                                                           SIZE ARG(FIRST_ON_STACK),
                                                           ROWS ARG(FIRST_ON_STACK + 1),
                                                           LAYERS ARG(FIRST_ON_STACK + 2)),
    CALL("cudaMallocManaged",            ALLOCATE_MANAGED, OUT_AND_SIZE),
    CALL("cuMemAllocManaged",            ALLOCATE_MANAGED, OUT_AND_SIZE),
    CALL("cudaMallocHost",               ALLOCATE_PINNED,  OUT_AND_SIZE),
    CALL("cudaHostAlloc",                ALLOCATE_PINNED,  OUT_AND_SIZE),
    CALL("cuMemAllocHost_v2",            ALLOCATE_PINNED,  OUT_AND_SIZE),
    CALL("cuMemHostAlloc",               ALLOCATE_PINNED,  OUT_AND_SIZE),
    CALL("cudaMallocAsync",              ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cudaMallocAsync_ptsz",         ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cudaMallocFromPoolAsync",      ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cudaMallocFromPoolAsync_ptsz", ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cuMemAllocAsync",              ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cuMemAllocAsync_ptsz",         ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cuMemAllocFromPoolAsync",      ALLOCATE_ASYNC,   OUT_AND_SIZE),
    CALL("cuMemAllocFromPoolAsync_ptsz", ALLOCATE_ASYNC,   OUT_AND_SIZE),

    CALL("cudaMallocArray",              ALLOCATE_UNSIZED, {0}),
    CALL("cudaMalloc3DArray",            ALLOCATE_UNSIZED, {0}),
    CALL("cudaMallocMipmappedArray",     ALLOCATE_UNSIZED, {0}),
    CALL("cudaGraphAddMemAllocNode",     ALLOCATE_UNSIZED, {0}),
    CALL("cuArrayCreate_v2",             ALLOCATE_UNSIZED, {0}),
    CALL("cuArray3DCreate_v2",           ALLOCATE_UNSIZED, {0}),
    CALL("cuMipmappedArrayCreate",       ALLOCATE_UNSIZED, {0}),
    CALL("cuGraphAddMemAllocNode",       ALLOCATE_UNSIZED, {0}),

    CALL("cudaFree",                     FREE,             ADDRESS ARG(1)),
    CALL("cudaFreeHost",                 FREE_PINNED,      ADDRESS ARG(1)),
    CALL("cudaFreeAsync",                FREE,             ADDRESS ARG(1)),
    CALL("cudaFreeAsync_ptsz",           FREE,             ADDRESS ARG(1)),
    CALL("cuMemFree_v2",                 FREE,             ADDRESS ARG(1)),
    CALL("cuMemFreeHost",                FREE_PINNED,      ADDRESS ARG(1)),
    CALL("cuMemFreeAsync",               FREE,             ADDRESS ARG(1)),
    CALL("cuMemFreeAsync_ptsz",          FREE,             ADDRESS ARG(1)),

    CALL("cuMemCreate",                  HANDLE_CREATE,    HANDLE OUT(1), SIZE ARG(2), DEVICE WORD_AT(3, 8)),
    CALL("cuMemRetainAllocationHandle",  HANDLE_RETAIN,    HANDLE OUT(1), ADDRESS ARG(2)),
    CALL("cuMemRelease",                 HANDLE_RELEASE,   HANDLE ARG(1)),
    CALL("cuMemMap",                     MAP,              ADDRESS ARG(1), SIZE ARG(2), HANDLE ARG(4)),
    CALL("cuMemUnmap",                   UNMAP,            ADDRESS ARG(1), SIZE ARG(2)),

    CALL("cudaSetDevice",                SET_DEVICE,       DEVICE ARG(1)),
    CALL("cuCtxCreate_v2",               CONTEXT_CREATE,   HANDLE OUT(1), DEVICE ARG(3)),
    CALL("cuCtxCreate_v3",               CONTEXT_CREATE,   HANDLE OUT(1), DEVICE ARG(5)),
    CALL("cuCtxCreate_v4",               CONTEXT_CREATE,   HANDLE OUT(1), DEVICE ARG(4)),
    CALL("cuCtxSetCurrent",              CONTEXT_SET,      HANDLE ARG(1)),
    CALL("cuCtxPushCurrent_v2",          CONTEXT_PUSH,     HANDLE ARG(1)),
    CALL("cuCtxPopCurrent_v2",           CONTEXT_POP,      {0}),
    CALL("cuCtxDestroy",                 CONTEXT_DESTROY,  HANDLE ARG(1)),
    CALL("cuCtxDestroy_v2",              CONTEXT_DESTROY,  HANDLE ARG(1)),
    CALL("cuDevicePrimaryCtxRetain",     PRIMARY_RETAIN,   HANDLE OUT(1), DEVICE ARG(2)),
    CALL("cuDevicePrimaryCtxRelease",    PRIMARY_RELEASE,  DEVICE ARG(1)),
    CALL("cuDevicePrimaryCtxRelease_v2", PRIMARY_RELEASE,  DEVICE ARG(1)),
    CALL("cuDevicePrimaryCtxReset",      PRIMARY_RESET,    DEVICE ARG(1)),
    CALL("cuDevicePrimaryCtxReset_v2",   PRIMARY_RESET,    DEVICE ARG(1)),
    CALL("cudaDeviceReset",              PRIMARY_RESET,    {0}),
    {0},
};
/* clang-format on */
