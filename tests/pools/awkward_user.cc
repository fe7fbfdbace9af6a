// Pools whose memory, or whose results, are hard to follow.
#include "tests/workloads/workload.h"

#include <sys/mman.h>

constexpr size_t BLOCK = 100000;
constexpr size_t ARENA = 100 * BLOCK;
constexpr size_t HEADER = 64;

static char *next_block;

FRAME void *carve(size_t size)
{
    next_block += 2 * size; // with gaps, as alignment leaves them
    return next_block - size;
}

FRAME void give_back(void *block)
{
    keep(block);
}

static void use_arena(void *arena)
{
    next_block = static_cast<char *>(arena) + HEADER;
    for (int i = 0; i < 20; i++)
        give_back(carve(BLOCK));
    checkpoint("used");
}

// Each says "ready" again once it has its arena, so that a test can attach before or after.
static void on_heap(char ** /*arguments*/)
{
    free(keep(malloc(2 * ARENA))); // so that glibc takes the arena from its heap, not from mmap
    void *arena = keep(malloc(ARENA));

    keep(malloc(2 * BLOCK));
    checkpoint("ready");
    use_arena(arena);
    free(arena);
}

static void mapped(char ** /*arguments*/)
{
    void *arena = mmap(nullptr, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    checkpoint("ready");
    use_arena(arena);
    munmap(arena, ARENA);
}

static FRAME void *with_header(size_t size)
{
    return static_cast<char *>(keep(malloc(size + HEADER))) + HEADER;
}

void *(*hook)(size_t) = carve;

FRAME void *through_hook(size_t size)
{
    return hook(size);
}

static void hooked(char **arguments)
{
    hook = strcmp(arguments[0], "malloc") == 0 ? malloc : with_header;
    for (int i = 0; i < 5; i++)
        keep(through_hook(BLOCK));
}

FRAME int fill(void **block, size_t size)
{
    if (size > ARENA)
        return 1;
    *block = malloc(size);
    return 0;
}

static void refused(char ** /*arguments*/)
{
    void *block = nullptr;

    require(fill(&block, BLOCK) == 0 && fill(&block, 2 * ARENA) != 0);
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {{"on-heap", on_heap},
                                         {"mapped", mapped},
                                         {"hooked", hooked},
                                         {"refused", refused},
                                         {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
