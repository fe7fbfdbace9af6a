/* What this machine and a target would allow. Nothing is attached to find that out. */
#pragma once

#include "user/trace/tracer.h"

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING, /* memwatch works, but sees less or costs more */
    VERDICT_FAILURE, /* it can't watch */
};

struct checkup_line {
    enum verdict verdict;
    const char *subject;
    char *text; /* unless all is well, the cause, then "; " and the remedy */
};

typedef VEC(struct checkup_line) checkup;

void checkup_machine(checkup *lines, struct tracer_limits limits, const pool_spec_list *pools);
void checkup_target(checkup *lines, pid_t pid, const pool_spec_list *pools);

/* Takes over `text`. */
static inline void checkup_add(checkup *lines, enum verdict verdict, const char *subject,
                               char *text)
{
    vec_push(lines, (struct checkup_line){verdict, subject, text});
}
