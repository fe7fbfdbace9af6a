#include "tests/pools/c10_stand_in.h"
#include "tests/workloads/workload.h"

#include <new>

namespace c10
{

static volatile long reports, failures;

void reportMemoryUsageToProfiler(void *block, int64_t change, size_t allocated, size_t reserved,
                                 Device device)
{
    reports = reports + 1;
}

void reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device)
{
    failures = failures + 1;
}

void *alloc_cpu(size_t size)
{
    void *block = nullptr;

    if (posix_memalign(&block, 64, size) != 0)
        throw std::bad_alloc();
    return block;
}

void free_cpu(void *block)
{
    free(block);
}

} // namespace c10
