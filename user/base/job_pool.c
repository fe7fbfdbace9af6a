#include "user/base/job_pool.h"

#include "user/base/thread.h"
#include "user/base/vec.h"

#include <sys/queue.h>
#include <sys/resource.h>

struct job {
    void (*run)(void *);
    void *argument;
    STAILQ_ENTRY(job) link;
};

struct job_pool {
    const char *name;
    size_t most_threads;
    int niceness; /* the creator's; a thread would otherwise inherit that of whoever submits */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t is_idle;
    STAILQ_HEAD(, job) waiting;
    VEC(pthread_t) threads;
    size_t unfinished;
    bool closing;
};

struct job_pool *job_pool_create(const char *name, size_t most_threads)
{
    struct job_pool *pool = must_calloc(1, sizeof(*pool));

    *pool = (struct job_pool){
        .name = name,
        .most_threads = most_threads,
        .niceness = getpriority(PRIO_PROCESS, 0),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .is_idle = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&pool->waiting);
    return pool;
}

/* NULL once the pool is closing and nothing is left. */
static struct job *take_job(struct job_pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    while (STAILQ_EMPTY(&pool->waiting) && !pool->closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);

    struct job *job = STAILQ_FIRST(&pool->waiting);
    if (job)
        STAILQ_REMOVE_HEAD(&pool->waiting, link);
    return job;
}

static void *work(void *argument)
{
    struct job_pool *pool = argument;

    thread_set_niceness(pool->niceness);
    for (struct job *job; (job = take_job(pool));) {
        job->run(job->argument);
        free(job);

        LOCK_SCOPE(&pool->lock);
        if (--pool->unfinished == 0)
            pthread_cond_broadcast(&pool->is_idle);
    }
    return NULL;
}

static bool enqueue(struct job_pool *pool, void (*run)(void *), void *argument)
{
    LOCK_SCOPE(&pool->lock);
    pthread_t thread;

    if (pool->unfinished >= pool->threads.count && pool->threads.count < pool->most_threads &&
        thread_start(&thread, pool->name, work, pool))
        vec_push(&pool->threads, thread);
    if (pool->threads.count == 0)
        return false;

    struct job *job = must_calloc(1, sizeof(*job));
    *job = (struct job){.run = run, .argument = argument};
    STAILQ_INSERT_TAIL(&pool->waiting, job, link);
    pool->unfinished++;
    pthread_cond_signal(&pool->has_work);
    return true;
}

void job_pool_submit(struct job_pool *pool, void (*run)(void *), void *argument)
{
    if (!enqueue(pool, run, argument))
        run(argument);
}

size_t job_pool_unfinished(struct job_pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    return pool->unfinished;
}

void job_pool_wait(struct job_pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->is_idle, &pool->lock);
}

void job_pool_destroy(struct job_pool *pool)
{
    if (!pool)
        return;

    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    vec_for_each (thread, &pool->threads)
        pthread_join(*thread, NULL);
    vec_free(&pool->threads);
    free(pool);
}
