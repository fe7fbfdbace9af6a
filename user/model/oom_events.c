#include "user/model/oom_events.h"

void add_oom_events(struct snapshot *snapshot)
{
    vec_for_each (worker, &snapshot->workers) {
        const struct worker_facts *facts = &(*worker)->facts;

        if (facts->exit.reason == KILLED_BY_OOM)
            vec_push(&snapshot->events,
                     (struct event){(*worker)->time, EVENT_OOM_KILL, facts->pid, HEAP_PLACE,
                                    .bytes = facts->peak_rss_bytes, .count = 1});
    }
}
