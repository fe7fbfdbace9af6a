#include "user/base/observation.h"

void events_add_all(event_list *events, const event_list *more)
{
    vec_for_each (event, more) {
        vec_push(events, *event);
        if (event->stack)
            stack_retain(event->stack);
    }
}

void events_free(event_list *events)
{
    vec_for_each (event, events)
        stack_release(event->stack);
    vec_free(events);
}

void worker_facts_copy(struct worker_facts *copy, const struct worker_facts *facts)
{
    *copy = *facts;
    copy->command = must_strdup(facts->command);
    copy->allocators = must_strdup(facts->allocators);
    copy->blind_spots = (blind_spot_list){0};
    blind_spots_add_all(&copy->blind_spots, &facts->blind_spots);
}

void worker_facts_free(struct worker_facts *facts)
{
    free(facts->command);
    free(facts->allocators);
    blind_spots_free(&facts->blind_spots);
    *facts = (struct worker_facts){0};
}

void observation_free(struct observation *observation)
{
    vec_for_each (worker, &observation->workers) {
        worker_facts_free(&worker->facts);
        vec_for_each (site, &worker->sites)
            stack_release(site->stack);
        vec_free(&worker->sites);
        vec_free(&worker->pools);
    }
    vec_free(&observation->workers);
    events_free(&observation->events);
    blind_spots_free(&observation->blind_spots);
}
