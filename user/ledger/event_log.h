/* The latest events of all workers. Repeats merge, so that a retry loop can't push the rest out. */
#pragma once

#include "user/base/observation.h"
#include "user/ledger/raw_stacks.h"

#define MOST_EVENTS 500

struct logged_event {
    struct event event; /* without its stack */
    struct raw_stack *stack;
    double last_time;
};

struct event_log {
    struct raw_stacks *stacks;
    VEC(struct logged_event) events; /* oldest first */
    uint64_t dropped;
};

/* `stack` may be NULL. */
void event_log_add(struct event_log *log, struct event event, struct raw_stack *stack);
void event_log_free(struct event_log *log);
