/* Threads, scoped locks, and a doorbell that poll() can wait on. */
#pragma once

#include "user/base/alloc.h"

#include <pthread.h>
#include <stdbool.h>

/* Holds `mutex` until the end of the enclosing block. */
#define LOCK_SCOPE(mutex)                                                         \
    pthread_mutex_t *held_lock_ CLEANUP(unlock_pointee) __attribute__((unused)) = \
        lock_and_return(mutex)

/* Starts a thread that takes no asynchronous signals. Sets errno on failure. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Sets the calling thread's niceness, as far as it is allowed to. */
void thread_set_niceness(int niceness);

/* A descriptor that is readable from doorbell_ring() until doorbell_clear(); -1 on failure. */
int doorbell_create(void);
void doorbell_ring(int doorbell);
void doorbell_clear(int doorbell);

/* For LOCK_SCOPE. */
pthread_mutex_t *lock_and_return(pthread_mutex_t *mutex);
void unlock_pointee(pthread_mutex_t **mutex);
