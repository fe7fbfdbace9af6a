/* Runs slow jobs in the background, in order, on threads that are started as they are needed. */
#pragma once

#include <stddef.h>

struct job_pool;

struct job_pool *job_pool_create(const char *name, size_t most_threads);

/* If no thread can be had at all, the job runs before this returns. */
void job_pool_submit(struct job_pool *pool, void (*run)(void *), void *argument);

/* Jobs that are waiting or running. */
size_t job_pool_unfinished(struct job_pool *pool);

/* Blocks until no job is waiting or running. */
void job_pool_wait(struct job_pool *pool);

/* Finishes all jobs first. Takes NULL. */
void job_pool_destroy(struct job_pool *pool);
