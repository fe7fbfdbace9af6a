/* A workload that calls the stand-in for the CUDA driver, with no runtime in between. */
#include "tests/cuda/calls.h"
#include "tests/cuda/driver.h"

static const struct placement on_device_1 = {
    .type = PINNED_TYPE, .location = ON_DEVICE, .device = 1};
static size_t pitch;
static void *blocks[MOST_FAMILIES];

USE(use_device, cuMemAlloc_v2(out, 1001 + more))
USE(use_large, cuMemAlloc_v2(out, (5UL << 30) + 2 + more))
USE(use_managed, cuMemAllocManaged(out, 1003 + more, 1))
USE(use_host, cuMemAllocHost_v2(out, 1004 + more))
USE(use_host_alloc, cuMemHostAlloc(out, 1005 + more, 0))
USE(use_async, cuMemAllocAsync(out, 1006 + more, NULL))
USE(use_async_ptsz, cuMemAllocAsync_ptsz(out, 1007 + more, NULL))
USE(use_pool, cuMemAllocFromPoolAsync(out, 1008 + more, blocks, NULL))
USE(use_pool_ptsz, cuMemAllocFromPoolAsync_ptsz(out, 1009 + more, blocks, NULL))
USE(use_pitch, cuMemAllocPitch_v2(out, &pitch, 1000 + more, 5, 4))
USE(use_physical, cuMemCreate(out, (2UL << 20) + more, &on_device_1, 0))

static int free_async(void *address)
{
    return cuMemFreeAsync(address, NULL);
}

static int free_async_ptsz(void *address)
{
    return cuMemFreeAsync_ptsz(address, NULL);
}

static const struct family families[] = {
    {use_device, cuMemFree_v2},        {use_large, cuMemFree_v2},
    {use_managed, cuMemFree_v2},       {use_host, cuMemFreeHost},
    {use_host_alloc, cuMemFreeHost},   {use_async, free_async},
    {use_async_ptsz, free_async_ptsz}, {use_pool, cuMemFree_v2}, /* which takes these too */
    {use_pool_ptsz, free_async_ptsz},  {use_pitch, cuMemFree_v2},
    {use_physical, cuMemRelease},      {0},
};

static void hold(int (*use)(void **, size_t))
{
    void *block = NULL;

    succeed(use(&block, 0));
}

static struct context *use_primary(int device)
{
    struct context *context;

    succeed(cuDevicePrimaryCtxRetain(&context, device));
    succeed(cuCtxSetCurrent(context));
    return context;
}

static struct context *create_context(int device)
{
    struct context *context;

    succeed(cuCtxCreate_v2(&context, 0, device));
    return context;
}

static void family(char **arguments)
{
    use_primary(1);
    allocate_each(families, blocks);
    checkpoint("allocated");
    release_each(families, blocks);
}

static void failures(char **arguments)
{
    use_primary(1);
    succeed(use_device(blocks, 0));
    fail_each(families, blocks[0]);
}

/* Every other argument differs from the device's number. */
static void create(char **arguments)
{
    struct context *context;

    succeed(cuCtxCreate_v2(&context, 4, 1));
    hold(use_device);
    succeed(cuCtxDestroy_v2(create_context(1)));
    succeed(cuCtxCreate_v3(&context, blocks, 1, 4, 0)); /* gets the destroyed one's handle */
    hold(use_managed);
    succeed(cuCtxCreate_v4(&context, NULL, 4, 1));
    hold(use_async);
    require(cuCtxCreate_v2(&context, 0, DEVICES) == INVALID_DEVICE);
    hold(use_pool);
}

static void *in_context(void *context)
{
    succeed(cuCtxSetCurrent(context));
    hold(use_async_ptsz);
    return NULL;
}

static void switch_contexts(char **arguments)
{
    struct context *first = use_primary(0);
    struct context *second;

    succeed(cuDevicePrimaryCtxRetain(&second, 1)); /* which doesn't make it current */
    join_thread(start_thread(in_context, second));
    hold(use_device);
    hold(use_physical);
    succeed(cuCtxPushCurrent_v2(second));
    hold(use_managed);
    succeed(cuCtxPushCurrent_v2(first));
    hold(use_async);
    succeed(cuCtxPopCurrent_v2(NULL));
    hold(use_pool);
    succeed(cuCtxPopCurrent_v2(&second));
    hold(use_pool_ptsz);
    succeed(cuCtxDestroy_v2(create_context(1))); /* which pops it */
    hold(use_pitch);
}

/* Leaves a context on `device` with two blocks, which what follows must spare. */
static void leave_bystander(int device)
{
    create_context(device);
    hold(use_device);
    hold(use_host);
}

static int is_v2(char **arguments)
{
    return strcmp(arguments[0], "v2") == 0;
}

/* These three take "v1" or "v2", and the bystander's device. */
static void destroy(char **arguments)
{
    leave_bystander((int)number_from(arguments[1]));

    struct context *context = create_context(1);

    allocate_each(families, blocks);
    checkpoint("allocated");
    succeed((is_v2(arguments) ? cuCtxDestroy_v2 : cuCtxDestroy)(context));
}

static void reset(char **arguments)
{
    leave_bystander((int)number_from(arguments[1]));
    use_primary(1);
    allocate_each(families, blocks);
    checkpoint("allocated");
    succeed((is_v2(arguments) ? cuDevicePrimaryCtxReset_v2 : cuDevicePrimaryCtxReset)(1));
}

static void release(char **arguments)
{
    int (*call)(int) = is_v2(arguments) ? cuDevicePrimaryCtxRelease_v2 : cuDevicePrimaryCtxRelease;

    leave_bystander((int)number_from(arguments[1]));
    use_primary(1);
    use_primary(1);
    allocate_each(families, blocks);
    succeed(call(1));
    checkpoint("allocated");
    succeed(call(1));
}

/* The release matches the only retain after the checkpoint, and yet isn't the last. */
static void late_release(char **arguments)
{
    use_primary(1);
    checkpoint("chosen");
    use_primary(1);
    succeed(use_device(blocks, 0));
    succeed(cuDevicePrimaryCtxRelease_v2(1));
    checkpoint("released");
    succeed(cuMemFree_v2(blocks[0]));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"family", family},          {"failures", failures},         {"create", create},
        {"switch", switch_contexts}, {"destroy", destroy},           {"reset", reset},
        {"release", release},        {"late-release", late_release}, {0},
    };

    succeed(cuInit(0));
    return play_scenario(scenarios, argv);
}
