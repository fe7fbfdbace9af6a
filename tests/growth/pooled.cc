// Pools that grow at a known rate, on the host and on the CUDA stand-in.
#include "tests/growth/paced.h"
#include "tests/pools/own_pools.h"

extern "C" int cudaSetDevice(int device);
extern "C" int cudaMalloc(void **out, size_t size);

constexpr size_t STEP_BYTES = 100000;

static BufferPool &pool()
{
    static BufferPool instance(SIZE_MAX);
    return instance;
}

FRAME void run_new_shape(long number)
{
    size_t size = STEP_BYTES + static_cast<size_t>(number);

    pool().release(memset(pool().acquire(size), 1, size), size);
    keep(nullptr);
}

static void new_sizes(char ** /*arguments*/)
{
    repeat(FOREVER, run_new_shape);
}

FRAME void keep_output(long /*number*/)
{
    keep(memset(pool().acquire(STEP_BYTES), 1, STEP_BYTES));
}

static void leak_in_pool(char ** /*arguments*/)
{
    repeat(FOREVER, keep_output);
}

static void busy(char ** /*arguments*/)
{
    for (;;)
        pool().release(pool().acquire(STEP_BYTES), STEP_BYTES);
}

// Asked for ever new sizes, it never has one to reuse.
extern "C" FRAME void *device_take(size_t size)
{
    void *block = nullptr;

    require(cudaMalloc(&block, size) == 0);
    return keep(block);
}

extern "C" FRAME void device_give_back(void *block)
{
    keep(block);
}

FRAME void open_communicator()
{
    void *buffer = nullptr;

    require(cudaMalloc(&buffer, STEP_BYTES) == 0);
}

FRAME void train_step(long number)
{
    device_give_back(device_take(STEP_BYTES + static_cast<size_t>(number)));
    open_communicator();
    keep(nullptr);
}

static void beside_pool(char ** /*arguments*/)
{
    cudaSetDevice(0);
    repeat(FOREVER, train_step);
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {{"new-sizes", new_sizes},
                                         {"leak-in-pool", leak_in_pool},
                                         {"beside-pool", beside_pool},
                                         {"busy", busy},
                                         {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
