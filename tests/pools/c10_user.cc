// Calls the c10 stand-in as PyTorch's allocators would. No memory is behind the device addresses.
#include "tests/pools/c10_stand_in.h"
#include "tests/workloads/workload.h"

constexpr int8_t CPU = 0, CUDA = 1;
constexpr int64_t MIB = 1 << 20, SEGMENT = 20 * MIB;

// Reserves whole segments, and never gives one back.
struct Cache {
    c10::Device device;
    uintptr_t next;
    int64_t allocated = 0, reserved = 0;
};

static void *take(Cache &cache, int64_t size)
{
    void *block = reinterpret_cast<void *>(cache.next);

    cache.next += size;
    cache.allocated += size;
    while (cache.reserved < cache.allocated)
        cache.reserved += SEGMENT;
    c10::reportMemoryUsageToProfiler(block, size, cache.allocated, cache.reserved, cache.device);
    return keep(block);
}

static void give_back(Cache &cache, void *block, int64_t size)
{
    cache.allocated -= size;
    c10::reportMemoryUsageToProfiler(block, -size, cache.allocated, cache.reserved, cache.device);
}

static Cache first_gpu = {{CUDA, 0}, 0x7000000000}, second_gpu = {{CUDA, 1}, 0x7100000000};
static Cache profiled_cpu = {{CPU, -1}, 0x7200000000};

FRAME void load_model()
{
    for (int i = 0; i < 3; i++)
        take(first_gpu, 2 * MIB);
}

FRAME void run_forward()
{
    give_back(first_gpu, take(first_gpu, 50 * MIB), 50 * MIB);
    keep(nullptr);
}

FRAME void keep_loss()
{
    take(second_gpu, 512);
}

FRAME void ask_too_much()
{
    c10::reportOutOfMemoryToProfiler(90000 * MIB, second_gpu.allocated, second_gpu.reserved,
                                     second_gpu.device);
    keep(nullptr);
}

static void train(char ** /*arguments*/)
{
    load_model();
    checkpoint("loaded");
    run_forward();
    keep_loss();
    take(profiled_cpu, MIB);
    ask_too_much();
}

FRAME void make_tensors()
{
    for (int i = 0; i < 10; i++) {
        keep(c10::alloc_cpu(30000));
        c10::free_cpu(c10::alloc_cpu(500000));
    }
}

static void use_cpu(char ** /*arguments*/)
{
    make_tensors();
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {{"train", train}, {"cpu", use_cpu}, {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
