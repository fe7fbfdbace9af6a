/* A workload that calls the CUDA runtime: the stand-in or, for `driverless`, the real one. */
#include "tests/cuda/calls.h"
#include "tests/cuda/runtime.h"

static size_t pitch;
static void *blocks[MOST_FAMILIES];

USE(use_device, cudaMalloc(out, 1001 + more))
USE(use_large, cudaMalloc(out, (5UL << 30) + 2 + more))
USE(use_managed, cudaMallocManaged(out, 1003 + more, 1))
USE(use_host, cudaMallocHost(out, 1004 + more))
USE(use_host_alloc, cudaHostAlloc(out, 1005 + more, 0))
USE(use_async, cudaMallocAsync(out, 1006 + more, NULL))
USE(use_async_ptsz, cudaMallocAsync_ptsz(out, 1007 + more, NULL))
USE(use_pool, cudaMallocFromPoolAsync(out, 1008 + more, blocks, NULL))
USE(use_pool_ptsz, cudaMallocFromPoolAsync_ptsz(out, 1009 + more, blocks, NULL))
USE(use_pitch, cudaMallocPitch(out, &pitch, 1000 + more, 5))

static FRAME int use_3d(void **out, size_t more)
{
    struct pitched volume = {.address = *out};
    int status = cudaMalloc3D(&volume, (struct extent){600 + more, 3, 7});

    *out = volume.address;
    return status;
}

static int free_async(void *address)
{
    return cudaFreeAsync(address, NULL);
}

static int free_async_ptsz(void *address)
{
    return cudaFreeAsync_ptsz(address, NULL);
}

static const struct family families[] = {
    {use_device, cudaFree},
    {use_large, cudaFree},
    {use_managed, cudaFree},
    {use_host, cudaFreeHost},
    {use_host_alloc, cudaFreeHost},
    {use_async, free_async},
    {use_async_ptsz, free_async_ptsz},
    {use_pool, cudaFree}, /* which takes these too */
    {use_pool_ptsz, free_async_ptsz},
    {use_pitch, cudaFree},
    {use_3d, cudaFree},
    {0},
};

/* Stops, so that the test can wait for the driver's probes. It makes no context. */
static void load_driver(void)
{
    int count;

    succeed(cudaGetDeviceCount(&count));
    checkpoint("loaded");
}

static void hold(int (*use)(void **, size_t))
{
    void *block = NULL;

    succeed(use(&block, 0));
}

static FRAME void allocate_nothing(void)
{
    static char buffer[4096];
    void *block = buffer;

    succeed(cudaMalloc(&block, 0));
    succeed(cudaFree(block));
    succeed(cudaHostRegister(buffer, sizeof(buffer), 0));
}

static void family(char **arguments)
{
    load_driver();
    allocate_each(families, blocks);
    allocate_nothing();
    checkpoint("allocated");
    release_each(families, blocks);
}

/* The driver is loaded inside the call, so only the runtime's probes are sure to be there. */
static void first_call(char **arguments)
{
    hold(use_device);
}

static void failures(char **arguments)
{
    load_driver();
    succeed(use_device(blocks, 0));
    fail_each(families, blocks[0]);
}

static void refused_frees(char **arguments)
{
    load_driver();
    succeed(use_device(blocks, 0));
    require(cudaFree((char *)blocks[0] + 8) == INVALID_VALUE);
    checkpoint("inside");
    require(cudaFreeHost(blocks[0]) == INVALID_VALUE);
}

static void driverless(char **arguments)
{
    fail_each(families, blocks);
}

/* Seven fit, and the other three don't. */
static FRAME void fill_device(char **arguments)
{
    load_driver();
    for (volatile int i = 0; i < 10; i++)
        require(cudaMalloc(blocks, CAPACITY / 8 + 1) == (i < 7 ? SUCCESS : OUT_OF_MEMORY));
}

/* What one thread frees, the next is handed at once. */
static FRAME void *churn(void *unused)
{
    for (int i = 0; i < 500; i++) {
        void *block;

        succeed(use_async(&block, 0));
        succeed(cudaFree(block));
        if (i % 10 == 0)
            hold(use_device);
    }
    return NULL;
}

static void threads(char **arguments)
{
    pthread_t churners[8];

    load_driver();
    for (int i = 0; i < 8; i++)
        churners[i] = start_thread(churn, NULL);
    for (int i = 0; i < 8; i++)
        join_thread(churners[i]);
}

static void *on_default_device(void *unused)
{
    hold(use_managed);
    return NULL;
}

static void *on_each_device(void *unused)
{
    for (volatile int i = 0; i < 3; i++) {
        succeed(cudaSetDevice(i % DEVICES));
        hold(use_async);
    }
    return NULL;
}

static void devices(char **arguments)
{
    load_driver();
    succeed(cudaSetDevice(1));
    join_thread(start_thread(on_default_device, NULL));
    join_thread(start_thread(on_each_device, NULL));
    hold(use_device);
    hold(use_host);
    require(cudaSetDevice(DEVICES) == INVALID_DEVICE);
    hold(use_pool);
}

static void late_attach(char **arguments)
{
    succeed(cudaSetDevice(1));
    succeed(use_large(blocks, 0));
    checkpoint("chosen");
    succeed(cudaFree(blocks[0]));
    hold(use_device);
    succeed(cudaSetDevice(0));
    hold(use_async);
    succeed(cudaSetDevice(1));
    hold(use_pool);
}

static void reset(char **arguments)
{
    load_driver();
    hold(use_device);
    hold(use_host);
    succeed(cudaSetDevice(1));
    allocate_each(families, blocks);
    succeed(cudaDeviceReset());
    checkpoint("reset");
    hold(use_managed);
}

static void late_reset(char **arguments)
{
    succeed(cudaSetDevice(1));
    checkpoint("chosen");
    hold(use_device);
    succeed(cudaDeviceReset());
}

static void unsized(char **arguments)
{
    load_driver();
    succeed(cudaMallocArray(&blocks[0], blocks, 64, 64, 0));
    succeed(cudaMallocArray(&blocks[1], blocks, 64, 64, 0));
    succeed(cudaGraphAddMemAllocNode(&blocks[2], blocks, NULL, 0, blocks));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"family", family},
        {"first-call", first_call},
        {"failures", failures},
        {"refused-frees", refused_frees},
        {"driverless", driverless},
        {"fill-device", fill_device},
        {"threads", threads},
        {"devices", devices},
        {"late-attach", late_attach},
        {"reset", reset},
        {"late-reset", late_reset},
        {"unsized", unsized},
        {0},
    };

    return play_scenario(scenarios, argv);
}
