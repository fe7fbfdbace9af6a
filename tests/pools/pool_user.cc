// Uses the pools of own_pools.h. The second argument picks the pool.
#include "tests/pools/own_pools.h"

#include <mutex>
#include <sys/wait.h>
#include <thread>

static Pool *pool;
static void *weights[3];

static void make_pool(const char *kind, size_t budget = SIZE_MAX / 8)
{
    if (strcmp(kind, "out") == 0)
        pool = new OutPool;
    else if (strcmp(kind, "malloc") == 0)
        pool = new MallocPool;
    else if (strcmp(kind, "new") == 0)
        pool = new NewPool;
    else
        pool = new BufferPool(budget);
}

static void use_briefly(size_t size)
{
    pool->release(pool->acquire(size), size);
}

static void use_together(size_t size, size_t count)
{
    std::vector<void *> blocks(count);

    for (void *&block : blocks)
        block = pool->acquire(size);
    for (void *block : blocks)
        pool->release(block, size);
}

FRAME void load_weights()
{
    for (void *&block : weights)
        block = pool->acquire(1000000);
}

FRAME void decode_batches()
{
    for (int i = 0; i < 5; i++)
        use_together(3000, 20);
}

FRAME void resize_images()
{
    for (size_t size = 10000; size <= 100000; size += 10000)
        use_briefly(size);
}

FRAME void hold_frame()
{
    keep(pool->acquire(3000));
}

static void serve_requests(const char *kind)
{
    make_pool(kind);
    load_weights();
    decode_batches();
    resize_images();
    hold_frame();
    hold_frame();
    checkpoint("served");
}

static void serve_and_flush(char **arguments)
{
    serve_requests(arguments[0]);
    pool->flush();
}

static void serve_and_reuse(char **arguments)
{
    serve_requests(arguments[0]);
    use_briefly(10000);
}

FRAME void hold_new_size()
{
    keep(pool->acquire(7000));
}

static void serve_and_go_on(char **arguments)
{
    serve_requests(arguments[0]);
    pool->release(weights[0], 1000000);
    hold_frame();
    hold_new_size();
}

FRAME void warm_up()
{
    use_together(5000, 100);
    keep(nullptr);
}

FRAME void handle_request()
{
    use_briefly(5000);
    keep(pool->acquire(5000));
}

// The leak feeds on idle buffers, so malloc never hears of it.
static void leak(char **arguments)
{
    make_pool(arguments[0]);
    warm_up();
    checkpoint("warm");
    for (int i = 0; i < 60; i++)
        handle_request();
}

FRAME void carve_nodes(Arena &arena, std::vector<void *> &blocks)
{
    for (void *&block : blocks)
        block = arena.carve(10000);
}

// Leaves one slab wholly idle, one partly returned, and one half carved.
static void carve(char **arguments)
{
    Arena arena(number_from(arguments[0]));
    std::vector<void *> blocks(250);

    carve_nodes(arena, blocks);
    for (size_t i = 0; i < 130; i++)
        arena.put_back(blocks[i]);
    checkpoint("carved");
    arena.drop_slabs();
}

// Each round returns the block that the round before took, on whichever thread that was.
FRAME void pass_blocks_on()
{
    static std::mutex mutex;
    static void *previous;

    for (int i = 0; i < 250; i++) {
        std::lock_guard<std::mutex> lock(mutex);
        void *block = pool->acquire(2000);

        if (previous)
            pool->release(previous, 2000);
        previous = block;
    }
}

static void share_among_threads(char **arguments)
{
    std::thread threads[8];

    make_pool(arguments[0]);
    for (std::thread &thread : threads)
        thread = std::thread(pass_blocks_on);
    for (std::thread &thread : threads)
        thread.join();
}

FRAME void ask_too_much()
{
    try {
        keep(pool->acquire(SIZE_MAX / 4));
        abort();
    } catch (const std::bad_alloc &) {
        return;
    }
}

FRAME void hold_after_retry()
{
    keep(pool->acquire(800000));
}

// From deeper in the stack than the call that threw, so that it could pass for a part of it.
FRAME void hold_after_throw()
{
    char padding[4096];

    keep(padding);
    keep(malloc(4242));
    keep(pool->acquire(1000));
}

static void throw_and_hold()
{
    for (int i = 0; i < 50; i++) {
        ask_too_much();
        use_briefly(600000);
        use_briefly(700000);
    }
    hold_after_retry();
    ask_too_much();
    hold_after_throw();
}

// A fresh child has its parent's breakpoints, but for a moment no programs.
static void throw_in_child_and_parent(char **arguments)
{
    int status = 0;

    make_pool(arguments[0], 1000000);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 100; i++)
            ask_too_much();
        checkpoint("forked");
        throw_and_hold();
        checkpoint("survived");
        _exit(0);
    }
    require(waitpid(child, &status, 0) == child && status == 0);
    throw_and_hold();
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {{"flush", serve_and_flush},
                                         {"reuse", serve_and_reuse},
                                         {"go-on", serve_and_go_on},
                                         {"leak", leak},
                                         {"carve", carve},
                                         {"threads", share_among_threads},
                                         {"throw", throw_in_child_and_parent},
                                         {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
