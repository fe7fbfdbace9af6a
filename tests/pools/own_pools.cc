#include "tests/pools/own_pools.h"

void Pool::release(void *block, size_t size)
{
    idle[size].push_back(block);
}

void Pool::flush()
{
    for (const auto &[size, blocks] : idle) {
        for (void *block : blocks)
            destroy(block, size);
    }
    idle.clear();
}

void *Pool::take_idle(size_t size)
{
    auto found = idle.find(size);

    if (found == idle.end() || found->second.empty())
        return nullptr;
    void *block = found->second.back();
    found->second.pop_back();
    return block;
}

void Pool::destroy(void *block, size_t /*size*/)
{
    free(block);
}

void *BufferPool::acquire(size_t size)
{
    scratch = std::vector<char>(4000); // larger than some buffers, so it could pass for one
    if (void *block = take_idle(size))
        return block;
    try {
        return grow(size);
    } catch (const std::bad_alloc &) {
        flush();
        return grow(size);
    }
}

void *BufferPool::grow(size_t size)
{
    misses_by_size[size]++;
    if (size > budget)
        throw std::bad_alloc();
    void *block = malloc(size);
    budget -= size;
    buffers[block] = size;
    return block;
}

void BufferPool::destroy(void *block, size_t size)
{
    budget += size;
    buffers.erase(block);
    free(block);
}

void *OutPool::acquire(size_t size)
{
    void *block = nullptr;

    require(acquire_into(&block, size) == 0);
    return block;
}

int OutPool::acquire_into(void **block, size_t size)
{
    *block = take_idle(size);
    return *block ? 0 : posix_memalign(block, 64, size);
}

void *MallocPool::acquire(size_t size)
{
    void *block = take_idle(size);

    return block ? block : malloc(size);
}

void *NewPool::acquire(size_t size)
{
    void *block = take_idle(size);

    return block ? block : operator new(size);
}

void NewPool::destroy(void *block, size_t /*size*/)
{
    operator delete(block);
}

void *Arena::carve(size_t size)
{
    if (size > left) {
        char *slab = static_cast<char *>(malloc(header + SLAB_PAYLOAD));
        slabs.push_back(slab);
        next = slab + header;
        left = SLAB_PAYLOAD;
    }
    left -= size;
    next += size;
    return next - size;
}

void Arena::put_back(void *block)
{
    *static_cast<void **>(block) = returned;
    returned = block;
}

void Arena::drop_slabs()
{
    for (; !slabs.empty(); slabs.pop_back())
        free(slabs.back());
    left = 0;
    returned = nullptr;
}
