/*
 * Stand-in for libcuda.so.1: the memory. Addresses have nothing behind them, and the lowest gap
 * that fits is taken, so that a freed address comes back at once.
 */
#include <pthread.h>
#include <sys/mman.h>

#include "tests/cuda/driver_state.h"

#define WINDOW (PLACES * CAPACITY)

/* On the heap, as a real driver's records are. */
struct block {
    struct block *next; /* by address */
    char *address;
    size_t size;
    int place;
    const struct context *owner;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *window;
static struct block *blocks;
static size_t used[PLACES];

int lock_driver(void)
{
    return pthread_mutex_lock(&lock);
}

void unlock_driver(const int *held)
{
    pthread_mutex_unlock(&lock);
}

/* Reserves the addresses, so that the heap never has the same ones. */
int cuInit(unsigned flags)
{
    LOCKED;

    if (!window)
        window = mmap(NULL, WINDOW, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(window != MAP_FAILED);
    return SUCCESS;
}

/* Returns the link at which a block in the gap belongs. */
static struct block **find_gap(size_t size, char **address)
{
    struct block **link = &blocks;

    for (*address = window; *link && (size_t)((*link)->address - *address) < size;) {
        *address = (*link)->address + ((*link)->size + 511) / 512 * 512;
        link = &(*link)->next;
    }
    return link;
}

int take_block(void **out, size_t size, int place, const struct context *owner)
{
    char *address;
    struct block **link = find_gap(size, &address);

    if (!window || size == 0)
        return INVALID_VALUE;
    if (size > CAPACITY - used[place] || size > (size_t)(window + WINDOW - address))
        return OUT_OF_MEMORY;

    struct block *block = malloc(sizeof(*block));

    require(block != NULL);
    *block = (struct block){*link, address, size, place, owner};
    *link = block;
    used[place] += size;
    *out = address;
    return SUCCESS;
}

static void unlink_block(struct block **link)
{
    struct block *block = *link;

    used[block->place] -= block->size;
    *link = block->next;
    free(block);
}

int drop_block(const void *address)
{
    for (struct block **link = &blocks; *link; link = &(*link)->next) {
        if ((*link)->address == address) {
            unlink_block(link);
            return SUCCESS;
        }
    }
    return INVALID_VALUE;
}

bool is_pinned(const void *address)
{
    const struct block *block = blocks;

    while (block && block->address != address)
        block = block->next;
    return block && block->place == HOST;
}

void drop_blocks_of(const struct context *owner)
{
    for (struct block **link = &blocks; *link;) {
        if ((*link)->owner == owner)
            unlink_block(link);
        else
            link = &(*link)->next;
    }
}
