/* Usage: loop_malloc SOCKET THREADS. A unit is one malloc and free in each thread. */
#include "tests/bench/slices.h"

#include <pthread.h>

static pthread_barrier_t barrier;
static long pairs_each;

/* 16 bytes to 1 KiB, all of which glibc serves from its thread cache. */
FRAME static void churn(long pairs)
{
    for (long i = 0; i < pairs; i++)
        free(keep(malloc(16 + (size_t)i % 64 * 16)));
}

static void *churn_when_told(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        churn(pairs_each);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void churn_in_threads(long pairs)
{
    pairs_each = pairs;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void start_threads(long count)
{
    pthread_t thread;

    require(pthread_barrier_init(&barrier, NULL, (unsigned)count + 1) == 0);
    while (count-- > 0)
        require(pthread_create(&thread, NULL, churn_when_told, NULL) == 0);
}

int main(int argc, char **argv)
{
    require(argc == 3);
    long threads = number_from(argv[2]);

    if (threads > 1)
        start_threads(threads);
    serve_slices(argv[1], threads > 1 ? churn_in_threads : churn);
    return 0;
}
