#include "user/model/suspicion.h"

void suspicions_free(suspicion_list *suspicions)
{
    vec_for_each (suspicion, suspicions) {
        stack_release(suspicion->stack);
        vec_free(&suspicion->history);
    }
    vec_free(suspicions);
}

void suspect_clear(struct suspect *suspect)
{
    worker_picture_release(suspect->picture);
    suspicions_free(&suspect->suspicions);
    *suspect = (struct suspect){0};
}

/* Only where one line is the cause do different lines make different findings. */
bool suspicions_match(const struct suspicion *left, const struct suspicion *right)
{
    bool is_by_line = left->kind == FINDING_LEAK || left->kind == FINDING_DELAYED_FREE;

    return left->kind == right->kind && left->place.pool == right->place.pool &&
           domain_is_cuda(left->place.domain) == domain_is_cuda(right->place.domain) &&
           (!is_by_line || left->line == right->line);
}

const struct suspicion *suspect_find(const struct suspect *suspect, const struct suspicion *like)
{
    vec_for_each (suspicion, &suspect->suspicions) {
        if (suspicions_match(suspicion, like))
            return suspicion;
    }
    return NULL;
}

bool suspect_is_running(const struct suspect *suspect)
{
    return suspect->picture->facts.exit.reason == STILL_RUNNING;
}

bool suspicion_is_stopgap(const struct suspect *suspect, const struct suspicion *suspicion)
{
    return suspect->wants_heap && !suspect->knows_heap && suspicion->basis >= BASIS_PAGES &&
           (suspicion->kind == FINDING_LEAK || suspicion->kind == FINDING_UNEXPLAINED) &&
           !domain_is_cuda(suspicion->place.domain);
}
