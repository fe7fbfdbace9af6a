#include "user/trace/ring_thread.h"

#include "user/base/thread.h"

#include <poll.h>

enum { TICK_MILLISECONDS = 100, BUSY_TICK_MILLISECONDS = 1 };

static void *serve(void *argument)
{
    struct ring_thread *thread = argument;
    struct pollfd sources[] = {
        {.fd = thread->stop_doorbell, .events = POLLIN},
        {.fd = thread->ring, .events = POLLIN},
    };

    while (!sources[0].revents) {
        bool is_busy = thread->task(thread->context);

        /* The ring polls as ready whenever it is not empty, so a lively one gets time to fill. */
        if (is_busy || sources[1].revents)
            poll(sources, 1, BUSY_TICK_MILLISECONDS);
        if (!is_busy)
            poll(sources, ARRAY_SIZE(sources), TICK_MILLISECONDS);
    }
    return NULL;
}

bool ring_thread_start(struct ring_thread *thread, const char *name, int ring, ring_task *task,
                       void *context)
{
    *thread = (struct ring_thread){
        .stop_doorbell = doorbell_create(), .ring = ring, .task = task, .context = context};
    thread->is_running =
        thread->stop_doorbell >= 0 && thread_start(&thread->thread, name, serve, thread);
    if (!thread->is_running)
        close_pointee(&thread->stop_doorbell);
    return thread->is_running;
}

void ring_thread_stop(struct ring_thread *thread)
{
    if (!thread->is_running)
        return;
    doorbell_ring(thread->stop_doorbell);
    pthread_join(thread->thread, NULL);
    close_pointee(&thread->stop_doorbell);
    thread->is_running = false;
}
