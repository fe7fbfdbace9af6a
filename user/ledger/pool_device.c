#include "user/ledger/pool_device.h"

#include "user/ledger/cuda_memory.h"

/* MXNet numbers the first three alike. */
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_HOST = 3, DLPACK_CUDA_MANAGED = 13 };
enum { C10_CUDA = 1 };
enum { MOST_DEVICES = 128 };

static struct pool_device on(int device)
{
    return (struct pool_device){.device = device, .has_addresses = true};
}

static struct pool_device on_gpu(int index)
{
    return on(index >= 0 && index < MOST_DEVICES ? index : DEVICE_UNKNOWN);
}

static struct pool_device from_dlpack(uint64_t value)
{
    switch ((uint32_t)value) {
    case DLPACK_CPU:
    case DLPACK_CUDA_HOST:
        return on(DEVICE_HOST);
    case DLPACK_CUDA:
    case DLPACK_CUDA_MANAGED:
        return on_gpu((int)(value >> 32));
    default:
        return (struct pool_device){.device = DEVICE_OTHER};
    }
}

/* The CPU allocator reports through the same function while PyTorch's profiler runs. */
static struct pool_device from_c10(uint64_t value)
{
    if ((uint8_t)value != C10_CUDA)
        return (struct pool_device){.is_foreign = true};
    return on_gpu((uint8_t)(value >> 8));
}

struct pool_device pool_device_of(struct books *books, const struct entry *entry)
{
    const struct pool *pool = entry->call->pool;
    uint64_t value = entry_field(entry, FIELD_DEVICE);

    if (entry_has(entry, FIELD_DEVICE))
        return pool->device_format == DEVICE_FORMAT_C10 ? from_c10(value) : from_dlpack(value);
    if (pool->device_format == DEVICE_FORMAT_ALWAYS_HOST)
        return on(DEVICE_HOST);

    const struct cuda_range *mapped =
        range_set_first(&books->cuda_ranges, range_of(entry_field(entry, FIELD_ADDRESS), 1));
    return on(mapped ? mapped->memory->tally->key.place.device : DEVICE_UNKNOWN);
}
