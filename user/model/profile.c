#include "user/model/profile.h"

#include <inttypes.h>
#include <string.h>

bool site_is_in_profile(const struct site *site, const char *domain)
{
    if (!domain)
        return domain_adds_up(site->place.domain);
    return site->place.domain != DOMAIN_POOL_MISS &&
           strcmp(domain, domain_name(site->place.domain)) == 0;
}

const char *worker_role_name(const struct snapshot *snapshot, const struct worker_picture *worker)
{
    vec_for_each (role, &snapshot->roles) {
        if (role->id == worker->role)
            return role->name;
    }
    return worker->facts.command;
}

char *frame_full_name(const struct frame *frame)
{
    if (frame->function)
        return must_strdup(frame->function);
    return must_format("%s%s0x%" PRIx64, frame->module ? frame->module : "",
                       frame->module ? "+" : "", frame->address);
}

const char *stack_missing_root(const struct stack *stack)
{
    if (stack->cut == CUT_FOLDED)
        return "[other]";
    return stack->cut == CUT_NONE ? NULL : "[incomplete]";
}
