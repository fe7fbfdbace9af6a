/* Draws findings from the suspicions of each role's workers, living and dead. */
#pragma once

#include "user/model/roles.h"

/* All that a finding's words are made from. */
struct case_file {
    struct finding finding;
    const struct role_history *role;
    const struct suspect *lead;        /* the worker that shows it best */
    const struct suspicion *suspicion; /* of that worker */
    size_t running;                    /* workers that show it */
    size_t exited;
    size_t judged; /* exited workers that could have shown it */
    double rate_each;
    bool is_odd_one_out;
};

/* Sets the snapshot's findings and its time to the limit. */
void conclude(const struct roles *roles, struct snapshot *snapshot);

/* Fills in the finding's summary, evidence and next step. */
void case_put_in_words(struct case_file *file, enum mode mode);
