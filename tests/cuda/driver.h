/* The entry points of the stand-in for libcuda.so.1. Addresses and handles are plain pointers. */
#pragma once

#include "tests/cuda/types.h"

struct context;

enum { PINNED_TYPE = 1, ON_DEVICE = 1 };

struct placement {
    int type;
    int handle_types;
    int location;
    int device;
    char unused[16];
};

int cuInit(unsigned flags);

int cuDevicePrimaryCtxRetain(struct context **out, int device);
int cuDevicePrimaryCtxRelease(int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuDevicePrimaryCtxReset(int device);
int cuDevicePrimaryCtxReset_v2(int device);
int cuCtxCreate_v2(struct context **out, unsigned flags, int device);
int cuCtxCreate_v3(struct context **out, void *affinities, int count, unsigned flags, int device);
int cuCtxCreate_v4(struct context **out, void *options, unsigned flags, int device);
int cuCtxDestroy(struct context *context);
int cuCtxDestroy_v2(struct context *context);
int cuCtxGetCurrent(struct context **out);
int cuCtxSetCurrent(struct context *context);
int cuCtxPushCurrent_v2(struct context *context);
int cuCtxPopCurrent_v2(struct context **out);

int cuMemAlloc_v2(void **out, size_t size);
int cuMemAllocManaged(void **out, size_t size, unsigned flags);
int cuMemAllocPitch_v2(void **out, size_t *pitch, size_t width, size_t height, unsigned element);
int cuMemAllocHost_v2(void **out, size_t size);
int cuMemHostAlloc(void **out, size_t size, unsigned flags);
int cuMemAllocAsync(void **out, size_t size, void *stream);
int cuMemAllocAsync_ptsz(void **out, size_t size, void *stream);
int cuMemAllocFromPoolAsync(void **out, size_t size, void *pool, void *stream);
int cuMemAllocFromPoolAsync_ptsz(void **out, size_t size, void *pool, void *stream);
int cuMemFree_v2(void *address);
int cuMemFreeHost(void *address);
int cuMemFreeAsync(void *address, void *stream);
int cuMemFreeAsync_ptsz(void *address, void *stream);
int cuMemHostRegister_v2(void *address, size_t size, unsigned flags);
int cuArray3DCreate_v2(void **out, const void *shape);
int cuGraphAddMemAllocNode(void **out, void *graph, void *after, size_t count, void *request);

int cuMemCreate(void **out, size_t size, const struct placement *placement, size_t flags);
int cuMemRelease(void *handle);
int cuMemRetainAllocationHandle(void **out, void *address);
int cuMemAddressReserve(void **out, size_t size, size_t alignment, void *hint, size_t flags);
int cuMemAddressFree(void *address, size_t size);
int cuMemMap(void *address, size_t size, size_t offset, void *handle, size_t flags);
int cuMemUnmap(void *address, size_t size);
