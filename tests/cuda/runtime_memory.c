/* Stand-in for libcudart: the calls that allocate and free, each passed on to the driver. */
#include "tests/cuda/runtime_state.h"

/* As in the real one, size 0 never reaches the driver. */
FRAME int cudaMalloc(void **out, size_t size)
{
    if (size > 0)
        return IN_CONTEXT(cuMemAlloc_v2(out, size));
    *out = NULL;
    return SUCCESS;
}

FRAME int cudaMallocManaged(void **out, size_t size, unsigned flags)
{
    return IN_CONTEXT(cuMemAllocManaged(out, size, flags));
}

FRAME int cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height)
{
    return IN_CONTEXT(cuMemAllocPitch_v2(out, pitch, width, height, 4));
}

FRAME int cudaMalloc3D(struct pitched *out, struct extent extent)
{
    struct pitched made = {.width = extent.width, .height = extent.height};
    size_t rows = extent.height * extent.depth;
    int status = IN_CONTEXT(cuMemAllocPitch_v2(&made.address, &made.pitch, made.width, rows, 4));

    if (status == SUCCESS)
        *out = made;
    return status;
}

FRAME int cudaMallocHost(void **out, size_t size)
{
    return IN_CONTEXT(cuMemHostAlloc(out, size, 0));
}

FRAME int cudaHostAlloc(void **out, size_t size, unsigned flags)
{
    return IN_CONTEXT(cuMemHostAlloc(out, size, flags));
}

FRAME int cudaMallocAsync(void **out, size_t size, void *stream)
{
    return IN_CONTEXT(cuMemAllocAsync(out, size, stream));
}

FRAME int cudaMallocAsync_ptsz(void **out, size_t size, void *stream)
{
    return IN_CONTEXT(cuMemAllocAsync_ptsz(out, size, stream));
}

FRAME int cudaMallocFromPoolAsync(void **out, size_t size, void *pool, void *stream)
{
    return IN_CONTEXT(cuMemAllocFromPoolAsync(out, size, pool, stream));
}

FRAME int cudaMallocFromPoolAsync_ptsz(void **out, size_t size, void *pool, void *stream)
{
    return IN_CONTEXT(cuMemAllocFromPoolAsync_ptsz(out, size, pool, stream));
}

FRAME int cudaFree(void *address)
{
    return address ? IN_CONTEXT(cuMemFree_v2(address)) : after_call(enter_context());
}

FRAME int cudaFreeHost(void *address)
{
    return IN_CONTEXT(cuMemFreeHost(address));
}

FRAME int cudaFreeAsync(void *address, void *stream)
{
    return IN_CONTEXT(cuMemFreeAsync(address, stream));
}

FRAME int cudaFreeAsync_ptsz(void *address, void *stream)
{
    return IN_CONTEXT(cuMemFreeAsync_ptsz(address, stream));
}

FRAME int cudaHostRegister(void *address, size_t size, unsigned flags)
{
    return IN_CONTEXT(cuMemHostRegister_v2(address, size, flags));
}

FRAME int cudaMallocArray(void **out, const void *format, size_t width, size_t height,
                          unsigned flags)
{
    return IN_CONTEXT(cuArray3DCreate_v2(out, format));
}

FRAME int cudaGraphAddMemAllocNode(void **out, void *graph, void *after, size_t count,
                                   void *request)
{
    return IN_CONTEXT(cuGraphAddMemAllocNode(out, graph, after, count, request));
}
