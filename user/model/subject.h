/* One running worker in the model: its history, its role, and what is suspected of it. */
#pragma once

#include "user/model/history.h"
#include "user/model/roles.h"

/* A suspicion of the last judgement, confirmed or not. It holds only what it is matched by. */
struct candidate {
    struct suspicion suspicion;
    double since;
};

struct subject {
    uint64_t id;
    struct history history;
    struct suspect suspect;
    struct role_history *role;

    VEC(struct candidate) candidates;
    double next_judgement;
    double doubted_since;
    double waiting_since; /* for its heap to be traced; 0 if it is not */
    bool awaits_heap;
    bool has_started_up;
    int64_t started_up_bytes;
    UT_hash_handle hh;
};

/* Takes in a reading whose times count from the start. It must have a role. */
void subject_observe(struct subject *subject, const struct worker_reading *reading, double now,
                     enum mode mode);

/* At an exec: forgets all but its role. */
void subject_restart(struct subject *subject);

/* After its last reading: hands what is known of it to its role. */
void subject_bury(struct subject *subject);

/* Whether it may yet turn out to grow steadily, as far as can be seen now. */
bool subject_is_undecided(const struct subject *subject);

void subject_destroy(struct subject *subject);
