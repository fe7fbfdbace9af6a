// A stand-in for the functions of PyTorch's libc10.so that memwatch probes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace c10
{

// The real one has two bytes, and the rest of its register is undefined. Here that is junk.
struct Device {
    int8_t type, index;
    int16_t junk = 0x5a5a;
    int32_t more_junk = -1;
};

void reportMemoryUsageToProfiler(void *block, int64_t change, size_t allocated, size_t reserved,
                                 Device device);
void reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device);
void *alloc_cpu(size_t size);
void free_cpu(void *block);

} // namespace c10
