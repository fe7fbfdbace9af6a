// A stand-in for TVM's PooledAllocator. It shares only what a tracer sees: the mangled names,
// the calling convention, the Buffer's layout and the order of the vtable.
//   -DNO_DEVICE    Alloc has its older signature
//   -DEXTRA_SLOT   the vtable is one slot longer
//   -DMOVED_SLOT   the vtable is as long, but Free and Clear have changed places
#include "tests/pools/tvm_stand_in.h"
#include "tests/workloads/workload.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

#define EXPORTED __attribute__((visibility("default")))

#ifdef NO_DEVICE
#define WITH_DEVICE(device, ...) __VA_ARGS__
#else
#define WITH_DEVICE(device, ...) device, __VA_ARGS__
#endif

struct DLDevice {
    int32_t type, id;
};

struct DLDataType {
    uint32_t packed;
};

constexpr DLDevice HOST = {1, 0};

namespace tvm::runtime::memory
{

struct Buffer {
    void *address;
    size_t bytes;
    DLDevice where;
    int kind;
};

// Takes up a slot that no tracer may probe.
#define SPARE_SLOT(number)      \
    virtual int slot_##number() \
    {                           \
        return number;          \
    }

struct EXPORTED Allocator {
    virtual ~Allocator() = default;
    virtual Buffer Alloc(WITH_DEVICE(DLDevice, size_t, size_t, DLDataType)) = 0;
    SPARE_SLOT(3)
    SPARE_SLOT(4)
    SPARE_SLOT(5)
#ifdef EXTRA_SLOT
    SPARE_SLOT(6)
#endif
#ifdef MOVED_SLOT
    virtual void Clear();
    virtual void Free(const Buffer &) = 0;
#else
    virtual void Free(const Buffer &) = 0;
    virtual void Clear();
#endif
    virtual size_t UsedMemory() const = 0;
    SPARE_SLOT(9)
};

void Allocator::Clear()
{
}

struct PooledAllocator : Allocator {
    FRAME Buffer Alloc(WITH_DEVICE(DLDevice, size_t size, size_t, DLDataType)) override;
    FRAME void Free(const Buffer &buffer) override;
    void Clear() override;
    size_t UsedMemory() const override;
    FRAME virtual void *obtain(size_t bytes);
    SPARE_SLOT(11)
    SPARE_SLOT(12)

  private:
    static constexpr size_t PAGE = 4096, DEVICE_BYTES = 4096 * PAGE;
    std::vector<Buffer> idle;
    size_t held = 0;
};

Buffer PooledAllocator::Alloc(WITH_DEVICE(DLDevice, size_t size, size_t, DLDataType))
{
    Buffer buffer = {nullptr, (size + PAGE - 1) & ~(PAGE - 1), HOST, 2};
    auto fit = std::find_if(idle.begin(), idle.end(),
                            [&](const Buffer &other) { return other.bytes == buffer.bytes; });

    if (fit != idle.end()) {
        buffer = *fit;
        idle.erase(fit);
        return buffer;
    }
    try {
        buffer.address = obtain(buffer.bytes);
    } catch (const std::bad_alloc &) {
        Clear();
        buffer.address = obtain(buffer.bytes);
    }
    return buffer;
}

void PooledAllocator::Free(const Buffer &buffer)
{
    idle.push_back(buffer);
}

void PooledAllocator::Clear()
{
    for (; !idle.empty(); idle.pop_back()) {
        held -= idle.back().bytes;
        free(idle.back().address);
    }
}

size_t PooledAllocator::UsedMemory() const
{
    return held;
}

void *PooledAllocator::obtain(size_t bytes)
{
    void *address = nullptr;

    if (held + bytes > DEVICE_BYTES || posix_memalign(&address, 64, bytes) != 0)
        throw std::bad_alloc();
    held += bytes;
    return address;
}

// Opaque to the compiler, so that every call goes through the vtable.
static Allocator *allocator()
{
    static Allocator *const instance = new PooledAllocator;

    return static_cast<Allocator *>(keep(instance));
}

static void *take(size_t size)
{
    return new Buffer(allocator()->Alloc(WITH_DEVICE(HOST, size, 64, DLDataType{})));
}

static void give_back(void *handle)
{
    allocator()->Free(*static_cast<Buffer *>(handle));
    delete static_cast<Buffer *>(handle);
}

static void clear()
{
    allocator()->Clear();
}

static size_t held()
{
    return allocator()->UsedMemory();
}

extern "C" EXPORTED const TvmStandIn tvm_stand_in = {take, give_back, clear, held};

} // namespace tvm::runtime::memory
