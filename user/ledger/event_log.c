#include "user/ledger/event_log.h"

enum { MERGE_DEPTH = 32 };

/* A flush frees its buffers one by one. After a pause this long, it is another flush. */
static const double FLUSH_PAUSE_SECONDS = 1;

static bool continues(const struct logged_event *logged, const struct event *event,
                      const struct raw_stack *stack)
{
    const struct event *earlier = &logged->event;

    if (earlier->kind != event->kind || earlier->pid != event->pid ||
        memcmp(&earlier->place, &event->place, sizeof(event->place)) != 0)
        return false;
    if (event->kind == EVENT_POOL_FLUSH)
        return event->time - logged->last_time < FLUSH_PAUSE_SECONDS;
    return logged->stack == stack && earlier->bytes == event->bytes &&
           earlier->status == event->status;
}

/* A failure may be the cause of a job's death, so flushes go first. */
static void drop_one(struct event_log *log)
{
    size_t victim = 0;

    while (victim < log->events.count && log->events.items[victim].event.kind != EVENT_POOL_FLUSH)
        victim++;
    victim %= log->events.count;
    raw_stacks_release(log->stacks, log->events.items[victim].stack);
    memmove(&log->events.items[victim], &log->events.items[victim + 1],
            (--log->events.count - victim) * vec_item_size(&log->events));
    log->dropped++;
}

void event_log_add(struct event_log *log, struct event event, struct raw_stack *stack)
{
    for (size_t back = 1; back <= MERGE_DEPTH && back <= log->events.count; back++) {
        struct logged_event *logged = &log->events.items[log->events.count - back];

        if (continues(logged, &event, stack)) {
            logged->event.count += event.count;
            logged->event.bytes += event.kind == EVENT_POOL_FLUSH ? event.bytes : 0;
            logged->last_time = event.time;
            return;
        }
    }
    vec_push(&log->events, (struct logged_event){event, raw_stack_retain(stack), event.time});
    if (log->events.count > MOST_EVENTS)
        drop_one(log);
}

void event_log_free(struct event_log *log)
{
    vec_for_each (logged, &log->events)
        raw_stacks_release(log->stacks, logged->stack);
    vec_free(&log->events);
}
