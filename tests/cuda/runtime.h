/*
 * The entry points of the stand-in for libcudart. A program that
 * uses them links the real one too.
 */
#pragma once

#include "tests/cuda/types.h"

struct extent {
    size_t width, height, depth;
};

struct pitched {
    void *address;
    size_t pitch, width, height;
};

int cudaGetDeviceCount(int *count);
int cudaSetDevice(int device);
int cudaDeviceReset(void);

int cudaMalloc(void **out, size_t size);
int cudaMallocManaged(void **out, size_t size, unsigned flags);
int cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height);
int cudaMalloc3D(struct pitched *out, struct extent extent);
int cudaMallocHost(void **out, size_t size);
int cudaHostAlloc(void **out, size_t size, unsigned flags);
int cudaMallocAsync(void **out, size_t size, void *stream);
int cudaMallocAsync_ptsz(void **out, size_t size, void *stream);
int cudaMallocFromPoolAsync(void **out, size_t size, void *pool, void *stream);
int cudaMallocFromPoolAsync_ptsz(void **out, size_t size, void *pool, void *stream);
int cudaFree(void *address);
int cudaFreeHost(void *address);
int cudaFreeAsync(void *address, void *stream);
int cudaFreeAsync_ptsz(void *address, void *stream);
int cudaHostRegister(void *address, size_t size, unsigned flags);
int cudaMallocArray(void **out, const void *format, size_t width, size_t height, unsigned flags);
int cudaGraphAddMemAllocNode(void **out, void *graph, void *after, size_t count, void *request);
