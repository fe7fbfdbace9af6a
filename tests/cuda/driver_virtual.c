/* Stand-in for libcuda.so.1: virtual memory management. */
#include "tests/cuda/driver_state.h"

enum { SLOTS = 16 };

/* Lives while it has a reference, be that a handle or a mapping. */
struct physical {
    void *block;
    int references;
};

struct mapping {
    char *address;
    size_t size;
    struct physical *physical; /* null if the slot is free */
};

static struct physical physicals[SLOTS];
static struct mapping mappings[SLOTS];

static int drop_reference(struct physical *physical)
{
    if (physical->references == 0)
        return INVALID_VALUE;
    return --physical->references == 0 ? drop_block(physical->block) : SUCCESS;
}

static bool is_within(const char *address, const char *start, size_t size)
{
    return address >= start && address < start + size;
}

FRAME int cuMemCreate(void **out, size_t size, const struct placement *placement, size_t flags)
{
    LOCKED;
    struct physical *physical = physicals;

    if (placement->location != ON_DEVICE || !is_device(placement->device))
        return INVALID_DEVICE;
    while (physical->references > 0)
        require(++physical < physicals + SLOTS);

    int status = take_block(&physical->block, size, placement->device, NULL);

    if (status == SUCCESS) {
        physical->references = 1;
        *out = physical;
    }
    return status;
}

FRAME int cuMemRelease(void *handle)
{
    LOCKED;

    return drop_reference(handle);
}

FRAME int cuMemRetainAllocationHandle(void **out, void *address)
{
    LOCKED;

    for (struct mapping *mapping = mappings; mapping < mappings + SLOTS; mapping++) {
        if (mapping->physical && is_within(address, mapping->address, mapping->size)) {
            mapping->physical->references++;
            *out = mapping->physical;
            return SUCCESS;
        }
    }
    return INVALID_VALUE;
}

FRAME int cuMemAddressReserve(void **out, size_t size, size_t alignment, void *hint, size_t flags)
{
    LOCKED;

    return take_block(out, size, NOWHERE, NULL);
}

FRAME int cuMemAddressFree(void *address, size_t size)
{
    LOCKED;

    return drop_block(address);
}

FRAME int cuMemMap(void *address, size_t size, size_t offset, void *handle, size_t flags)
{
    LOCKED;
    struct mapping *mapping = mappings;

    if (offset != 0)
        return INVALID_VALUE;
    while (mapping->physical)
        require(++mapping < mappings + SLOTS);
    *mapping = (struct mapping){address, size, handle};
    mapping->physical->references++;
    return SUCCESS;
}

/* One call may cover several mappings. */
FRAME int cuMemUnmap(void *address, size_t size)
{
    LOCKED;
    int status = INVALID_VALUE;

    for (struct mapping *mapping = mappings; mapping < mappings + SLOTS; mapping++) {
        if (mapping->physical && is_within(mapping->address, address, size)) {
            status = drop_reference(mapping->physical);
            mapping->physical = NULL;
        }
    }
    return status;
}
