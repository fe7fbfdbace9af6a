// Pools of the kinds that a user might write, and describe with --pool.
#pragma once

#include "tests/workloads/workload.h"

#include <cstdint>
#include <map>
#include <new>
#include <vector>

class Pool
{
  public:
    virtual ~Pool() = default;
    virtual void *acquire(size_t size) = 0;
    void flush();
    FRAME void release(void *block, size_t size);

  protected:
    void *take_idle(size_t size);
    virtual void destroy(void *block, size_t size);

  private:
    std::map<size_t, std::vector<void *>> idle;
};

// Allocates bookkeeping on hits and misses alike. Over its budget it flushes and tries again.
class BufferPool : public Pool
{
  public:
    explicit BufferPool(size_t budget) : budget(budget)
    {
    }
    FRAME void *acquire(size_t size) override;

  private:
    FRAME void *grow(size_t size);
    void destroy(void *block, size_t size) override;

    size_t budget;
    std::map<size_t, long> misses_by_size;
    std::vector<char> scratch;
    std::map<void *, size_t> buffers;
};

// Returns a status, and the block through an argument.
class OutPool : public Pool
{
  public:
    void *acquire(size_t size) override;
    FRAME int acquire_into(void **block, size_t size);
};

// A miss leaves by a jump to malloc, and so passes no `ret` of the pool's.
class MallocPool : public Pool
{
  public:
    FRAME void *acquire(size_t size) override;
};

// A miss leaves by a jump to operator new, which can throw.
class NewPool : public Pool
{
  public:
    FRAME void *acquire(size_t size) override;

  private:
    void destroy(void *block, size_t size) override;
};

// Carves blocks from slabs, each of which starts with `header` bytes of its own.
class Arena
{
  public:
    explicit Arena(size_t header) : header(header)
    {
    }
    FRAME void *carve(size_t size);
    FRAME void put_back(void *block);
    void drop_slabs();

  private:
    static constexpr size_t SLAB_PAYLOAD = 1000000;
    size_t header;
    size_t left = 0;
    char *next = nullptr;
    void *returned = nullptr;
    std::vector<char *> slabs;
};
