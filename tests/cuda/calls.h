/* What the workloads that call CUDA share. */
#pragma once

#include <pthread.h>

#include "tests/cuda/types.h"
#include "tests/workloads/workload.h"

static inline void succeed(int status)
{
    require(status == SUCCESS);
}

/* A way to allocate, in a function whose name the tests know, and the way to free it. */
struct family {
    int (*allocate)(void **out, size_t more);
    int (*release)(void *address);
};

/* Defines a family's `allocate`. The call adds `more` to its size. */
#define USE(name, call)                            \
    static FRAME int name(void **out, size_t more) \
    {                                              \
        int status = call;                         \
                                                   \
        keep(out);                                 \
        return status;                             \
    }

enum { MOST_FAMILIES = 16 };

/* In these three, `families` ends with an empty one. */
static inline void allocate_each(const struct family *families, void **blocks)
{
    for (; families->allocate; families++)
        succeed(families->allocate(blocks++, 0));
}

static inline void release_each(const struct family *families, void **blocks)
{
    for (; families->allocate; families++)
        succeed(families->release(*blocks++));
}

/* Each call's result holds `stale` beforehand. They must fail alike; the test is told how. */
static inline void fail_each(const struct family *families, void *stale)
{
    int first = SUCCESS;

    for (; families->allocate; families++) {
        void *block = stale;
        int status = families->allocate(&block, TOO_MUCH);

        first = first ?: status;
        require(status != SUCCESS && status == first);
    }
    tell("status", first);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    require(pthread_join(thread, NULL) == 0);
}
