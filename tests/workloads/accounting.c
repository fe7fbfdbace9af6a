/*
 * Sequences of standard allocator calls whose live bytes are
 * known. Built for several allocators.
 */
#include "tests/workloads/workload.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>

enum { THREADS = 200, CHAINS = 2000, CHAIN_THREADS = 4 };

static volatile size_t too_much = SIZE_MAX / 2;

static void *by_posix_memalign(size_t size)
{
    void *block = NULL;

    return posix_memalign(&block, 256, size) == 0 ? block : NULL;
}

/* Defines a function that allocates twice in the same way, and frees one of the two. */
#define KEEP_ONE(name, call)          \
    static FRAME void name(void)      \
    {                                 \
        void *freed = keep(call);     \
        require(keep(call) && freed); \
        free(freed);                  \
    }

KEEP_ONE(use_malloc, malloc(1001))
KEEP_ONE(use_large_malloc, malloc(5000002))
KEEP_ONE(use_calloc, calloc(17, 59))
KEEP_ONE(use_realloc, realloc(keep(malloc(8)), 100004))
KEEP_ONE(use_realloc_of_null, realloc(keep(NULL), 1005))
KEEP_ONE(use_reallocarray, reallocarray(keep(malloc(8)), 2, 503))
KEEP_ONE(use_posix_memalign, by_posix_memalign(1007))
KEEP_ONE(use_aligned_alloc, aligned_alloc(512, 1024))
KEEP_ONE(use_memalign, memalign(128, 1009))
KEEP_ONE(use_valloc, valloc(1010))
#ifdef __GLIBC__
KEEP_ONE(use_pvalloc, pvalloc(1011))
#endif

static FRAME void family(char **arguments)
{
    use_malloc();
    use_large_malloc();
    use_calloc();
    use_realloc();
    use_realloc_of_null();
    use_reallocarray();
    use_posix_memalign();
    use_aligned_alloc();
    use_memalign();
    use_valloc();
#ifdef __GLIBC__
    /* jemalloc has no pvalloc, and could not free glibc's. */
    if (arguments[0])
        use_pvalloc();
#endif
}

static FRAME void *allocate_survivor(void)
{
    return keep(malloc(4000));
}

static FRAME void failures(char **arguments)
{
    void *survivor = allocate_survivor();
    void *untouched = survivor;

    require(!keep(malloc(too_much)));
    require(!keep(calloc(too_much, 4)));
    require(!keep(realloc(keep(survivor), too_much)));
    require(!keep(reallocarray(keep(survivor), too_much + 2, 2))); /* wraps round to 2 bytes */
    require(posix_memalign(&untouched, 3, 100) != 0);
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): that is the case */
    require(!keep(realloc(keep(malloc(7000)), 0)));
    free(keep(NULL));
    checkpoint("failed");
    free(survivor);
}

static void run_threads(size_t count, void *(*work)(void *))
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static pthread_barrier_t all_started;

static FRAME void *keep_100_kb(void *index)
{
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < 100; i++) {
        free(keep(malloc(3000)));
        keep(malloc(1000));
    }
    return NULL;
}

static void threads(char **arguments)
{
    pthread_barrier_init(&all_started, NULL, THREADS);
    run_threads(THREADS, keep_100_kb);
}

static void *handed_over[CHAIN_THREADS];

static FRAME void *grow_and_hand_over(void *index)
{
    for (size_t chain = 0; chain < CHAINS; chain++) {
        void *block = NULL;

        for (size_t size = 16; size < 400000; size *= 3)
            block = keep(realloc(block, size));
        free(__atomic_exchange_n(&handed_over[chain % CHAIN_THREADS], block, __ATOMIC_SEQ_CST));
    }
    return NULL;
}

static void realloc_chains(char **arguments)
{
    run_threads(CHAIN_THREADS, grow_and_hand_over);
    checkpoint("handed-over");
    for (size_t i = 0; i < CHAIN_THREADS; i++)
        free(handed_over[i]);
}

static FRAME void keep_large_blocks(void)
{
    for (int i = 0; i < 50; i++)
        keep(malloc(1000000));
}

static FRAME void *keep_small_blocks(long count)
{
    void **list = NULL;

    for (long i = 0; i < count; i++) {
        void **block = keep(malloc(32));
        *block = list;
        list = block;
    }
    return list;
}

static void many_blocks(char **arguments)
{
    void **list = keep_small_blocks(number_from(arguments[0]));

    keep_large_blocks();
    checkpoint("full");
    for (void **next; list; list = next) {
        next = *list;
        free(list);
    }
}

static FRAME void steady_leak(char **arguments)
{
    for (long i = 0; i < number_from(arguments[0]); i++) {
        memset(keep(malloc(20000)), 1, 20000);
        usleep(10000);
    }
}

static FRAME void *churn(void *unused)
{
    for (size_t size = 1;; size = size % 5000 + 7)
        free(keep(realloc(keep(malloc(size)), size * 3)));
    return NULL;
}

static void churn_until_told(char **arguments)
{
    pthread_t thread;

    for (int i = 0; i < 2; i++)
        require(pthread_create(&thread, NULL, churn, NULL) == 0);
    checkpoint("churning");
}

static void pairs(char **arguments)
{
    for (long left = number_from(arguments[0]); left > 0; left--)
        free(keep(malloc(64)));
}

/* Says "ready" once more, after allocating, so that a test can attach late. */
static void free_older_blocks(char **arguments)
{
    void *blocks[10];

    for (size_t i = 0; i < 10; i++)
        blocks[i] = keep(malloc(100));
    checkpoint("ready");
    for (size_t i = 0; i < 10; i++)
        free(blocks[i]);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"family", family},
        {"failures", failures},
        {"threads", threads},
        {"realloc-chains", realloc_chains},
        {"many-blocks", many_blocks},
        {"steady-leak", steady_leak},
        {"pairs", pairs},
        {"churn-until-told", churn_until_told},
        {"free-older-blocks", free_older_blocks},
        {0},
    };

    return play_scenario(SCENARIOS, argv);
}
