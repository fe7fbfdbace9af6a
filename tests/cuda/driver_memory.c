/* Stand-in for libcuda.so.1: the calls that allocate in the current context, and their frees. */
#include "tests/cuda/driver_state.h"

enum kind { PLAIN, PINNED, STREAM_ORDERED };

static int allocate(void **out, size_t size, enum kind kind)
{
    const struct context *context = current_context();

    if (!context)
        return INVALID_CONTEXT;
    return take_block(out, size, kind == PINNED ? HOST : context->device,
                      kind == STREAM_ORDERED ? NULL : context);
}

FRAME int cuMemAlloc_v2(void **out, size_t size)
{
    LOCKED;

    return allocate(out, size, PLAIN);
}

FRAME int cuMemAllocManaged(void **out, size_t size, unsigned flags)
{
    LOCKED;

    return allocate(out, size, PLAIN);
}

FRAME int cuMemAllocPitch_v2(void **out, size_t *pitch, size_t width, size_t height,
                             unsigned element)
{
    LOCKED;
    size_t row = (width + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    int status = allocate(out, row * height, PLAIN);

    if (status == SUCCESS)
        *pitch = row;
    return status;
}

FRAME int cuMemAllocHost_v2(void **out, size_t size)
{
    LOCKED;

    return allocate(out, size, PINNED);
}

FRAME int cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    LOCKED;

    return allocate(out, size, PINNED);
}

FRAME int cuMemAllocAsync(void **out, size_t size, void *stream)
{
    LOCKED;

    return allocate(out, size, STREAM_ORDERED);
}

FRAME int cuMemAllocAsync_ptsz(void **out, size_t size, void *stream)
{
    LOCKED;

    return allocate(out, size, STREAM_ORDERED);
}

FRAME int cuMemAllocFromPoolAsync(void **out, size_t size, void *pool, void *stream)
{
    LOCKED;

    return allocate(out, size, STREAM_ORDERED);
}

FRAME int cuMemAllocFromPoolAsync_ptsz(void **out, size_t size, void *pool, void *stream)
{
    LOCKED;

    return allocate(out, size, STREAM_ORDERED);
}

FRAME int cuMemFree_v2(void *address)
{
    LOCKED;

    return drop_block(address);
}

FRAME int cuMemFreeHost(void *address)
{
    LOCKED;

    return is_pinned(address) ? drop_block(address) : INVALID_VALUE;
}

FRAME int cuMemFreeAsync(void *address, void *stream)
{
    LOCKED;

    return drop_block(address);
}

FRAME int cuMemFreeAsync_ptsz(void *address, void *stream)
{
    LOCKED;

    return drop_block(address);
}

FRAME int cuMemHostRegister_v2(void *address, size_t size, unsigned flags)
{
    LOCKED;

    return current_context() ? SUCCESS : INVALID_CONTEXT;
}

/* These two take memory whose size the call doesn't give away. */
FRAME int cuArray3DCreate_v2(void **out, const void *shape)
{
    LOCKED;

    return allocate(out, 4096, PLAIN);
}

FRAME int cuGraphAddMemAllocNode(void **out, void *graph, void *after, size_t count, void *request)
{
    LOCKED;

    return allocate(out, 4096, STREAM_ORDERED);
}
