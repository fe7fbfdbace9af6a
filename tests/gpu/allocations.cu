/* A workload for a real GPU. Its sizes all differ, so that a stripped build can be checked too. */
#include <cuda_runtime.h>

#include "tests/workloads/workload.h"

#define MIB (1UL << 20)
#define SUCCEED(call) succeed(call, #call)

static void *plain, *managed, *pinned, *host_alloc, *stream_ordered, *from_pool, *pitched;
static cudaPitchedPtr volume;

static void succeed(cudaError_t status, const char *call)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
        exit(1);
    }
}

/* Stops, so that the test can wait for the driver's probes. It makes no context. */
static void load_driver()
{
    int count;

    SUCCEED(cudaGetDeviceCount(&count));
    checkpoint("loaded");
}

static FRAME void allocate_each()
{
    cudaMemPool_t pool;
    size_t pitch;

    SUCCEED(cudaSetDevice(0));
    SUCCEED(cudaDeviceGetDefaultMemPool(&pool, 0));
    SUCCEED(cudaMalloc(&plain, 64 * MIB + 1));
    SUCCEED(cudaMallocManaged(&managed, 2 * MIB + 2));
    SUCCEED(cudaMallocHost(&pinned, 3 * MIB + 3));
    SUCCEED(cudaHostAlloc(&host_alloc, 4 * MIB + 4, cudaHostAllocDefault));
    SUCCEED(cudaMallocAsync(&stream_ordered, 5 * MIB + 5, 0));
    SUCCEED(cudaMallocFromPoolAsync(&from_pool, 6 * MIB + 6, pool, 0));
    SUCCEED(cudaMallocPitch(&pitched, &pitch, 1000, 5));
    SUCCEED(cudaMalloc3D(&volume, make_cudaExtent(600, 3, 7)));
    SUCCEED(cudaDeviceSynchronize());
    tell("pitch", (long)pitch);
    tell("pitch", (long)volume.pitch);
    checkpoint("allocated");
}

static void family(char **arguments)
{
    load_driver();
    allocate_each();
    SUCCEED(cudaFree(plain));
    SUCCEED(cudaFree(managed));
    SUCCEED(cudaFreeHost(pinned));
    SUCCEED(cudaFreeHost(host_alloc));
    SUCCEED(cudaFreeAsync(stream_ordered, 0));
    SUCCEED(cudaFree(from_pool));
    SUCCEED(cudaFree(pitched));
    SUCCEED(cudaFree(volume.ptr));
}

static void reset(char **arguments)
{
    load_driver();
    allocate_each();
    SUCCEED(cudaDeviceReset());
}

static void out_of_memory(char **arguments)
{
    load_driver();
    SUCCEED(cudaSetDevice(0));
    require(cudaMalloc(&plain, 1UL << 44) == cudaErrorMemoryAllocation);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"family", family}, {"reset", reset}, {"out-of-memory", out_of_memory}, {}};

    if (argc == 2 && strcmp(argv[1], "find-gpu") == 0) {
        SUCCEED(cudaSetDevice(0));
        return 0;
    }
    return play_scenario(scenarios, argv);
}
