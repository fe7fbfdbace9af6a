/* Too many of everything, with a known truth. Any failed call aborts it, which would be harm. */
#include "tests/workloads/workload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

enum { BLOCK = 1000, FORK_PERIOD_NS = 10000000, SECOND_NS = 1000000000, SMALL_STACK = 65536 };

static FRAME void *hold(size_t size)
{
    void *block = keep(malloc(size));

    require(block != NULL);
    return block;
}

static int is_told_to_stop(void)
{
    char leave;

    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0 &&
           read(STDIN_FILENO, &leave, 1) >= 0;
}

static void reap_all(void)
{
    for (int status; wait(&status) > 0;)
        require(status == 0);
}

/* Worker N, from 1, holds N blocks' worth once the test gives leave. */
static void workers(char **arguments)
{
    int gate[2];
    char nothing;

    require(pipe(gate) == 0);
    for (long i = 1; i <= number_from(arguments[0]); i++) {
        pid_t child = fork();

        require(child >= 0);
        if (child == 0) {
            close(gate[1]);
            require(read(gate[0], &nothing, 1) == 0);
            hold((size_t)i * BLOCK);
            _exit(0);
        }
    }
    checkpoint("forked");
    close(gate[1]);
    reap_all();
}

static pthread_barrier_t all_there;

static void *churn_and_hold(void *rounds)
{
    pthread_barrier_wait(&all_there);
    for (long i = 0; i < (long)rounds; i++) {
        free(hold(3 * (size_t)BLOCK));
        hold(BLOCK);
    }
    pthread_barrier_wait(&all_there);
    return NULL;
}

/* Arguments: how many, and the blocks that each keeps. */
static void threads(char **arguments)
{
    long count = number_from(arguments[0]);
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    pthread_barrier_init(&all_there, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        require(
            !pthread_create(&thread, &small, churn_and_hold, (void *)number_from(arguments[1])));
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
}

/* 100 a second until told, each living 20 ms; then says how many. */
static void forks(char **arguments)
{
    struct timespec next;
    long count = 0;

    clock_gettime(CLOCK_MONOTONIC, &next);
    for (; !is_told_to_stop(); count++) {
        pid_t child = fork();

        require(child >= 0);
        if (child == 0) {
            usleep(20000);
            _exit(!hold(BLOCK));
        }
        for (int status; waitpid(-1, &status, WNOHANG) > 0;)
            require(status == 0);
        next.tv_sec += (next.tv_nsec + FORK_PERIOD_NS) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + FORK_PERIOD_NS) % SECOND_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    reap_all();
    tell("forks", count);
}

/* Arguments: libcodec.so, and how many times to load it, keep a block from it and unload it. */
static FRAME void reload(char **arguments)
{
    for (long i = 0; i < number_from(arguments[1]); i++) {
        void *library = dlopen(arguments[0], RTLD_NOW);
        require(library != NULL);
        void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(library, "codec_scratch");

        require(allocate(12345) && dlclose(library) == 0);
    }
}

/* A child loads libcodec.so, the argument, and keeps a block from it once the test gives leave. */
static void child_loads(char **arguments)
{
    if (fork() == 0) {
        require(dlopen(arguments[0], RTLD_NOW) != NULL);
        checkpoint("loaded");
        reload((char *[]){arguments[0], "1"});
        _exit(0);
    }
    reap_all();
}

static void become(char **arguments)
{
    require(execv(arguments[0], arguments) == 0);
}

/* A block a millisecond until told; then says how many. */
static void drip(char **arguments)
{
    long count = 0;

    for (; !is_told_to_stop(); count++) {
        free(hold(3 * (size_t)BLOCK));
        hold(BLOCK);
        usleep(1000);
    }
    tell("blocks", count);
}

/* Each mapping of code is an event for memwatch. */
static void map_code(char **arguments)
{
    int self = open("/proc/self/exe", O_RDONLY);

    for (long i = 0; i < number_from(arguments[0]); i++)
        require(munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0), 1) == 0);
    workers((char *[]){"1"});
}

/* Arguments: how many, and their size. */
static void blocks(char **arguments)
{
    for (long i = 0; i < number_from(arguments[0]); i++)
        hold((size_t)number_from(arguments[1]));
}

/* A pool that never runs dry, and never calls malloc. */
static FRAME char *pool_take(size_t size)
{
    static size_t taken = 1 << 20;

    taken += size;
    return (char *)taken;
}

static FRAME void pool_give(void *block)
{
    keep(block);
}

static void pool(char **arguments)
{
    pool_give(pool_take(BLOCK));
    for (long i = 0; i < number_from(arguments[0]); i++)
        keep(pool_take(BLOCK));
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"workers", workers},
        {"threads", threads},
        {"forks", forks},
        {"reload", reload},
        {"drip", drip},
        {"blocks", blocks},
        {"map-code", map_code},
        {"pool", pool},
        {"child-loads", child_loads},
        {"become", become},
        {0},
    };

    return play_scenario(SCENARIOS, argv);
}
