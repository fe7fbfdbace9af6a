#include "user/base/observation.h"

const char *domain_name(enum domain domain)
{
    static const char *const NAMES[] = {[DOMAIN_HEAP] = "heap"};

    return NAMES[domain];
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
    }
    vec_free(&observation->workers);
    blind_spots_free(&observation->blind_spots);
}
