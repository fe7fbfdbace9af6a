#include "user/base/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t blocked;
    sigset_t previous;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int cause = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (cause == 0)
        pthread_setname_np(*thread, name);
    errno = cause;
    return cause == 0;
}

void thread_set_niceness(int niceness)
{
    setpriority(PRIO_PROCESS, gettid(), niceness);
}

int doorbell_create(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void doorbell_ring(int doorbell)
{
    eventfd_write(doorbell, 1);
}

void doorbell_clear(int doorbell)
{
    eventfd_t rings;

    eventfd_read(doorbell, &rings);
}

pthread_mutex_t *lock_and_return(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

void unlock_pointee(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}
