/* Groups workers by the job that they do, and remembers each role's latest generations. */
#pragma once

#include "user/model/suspicion.h"
#include "user/model/track.h"
#include "user/model/trend.h"

/* Beyond this many, roles without running workers are forgotten, the least telling first. */
#define MOST_ROLES 256
#define MOST_GENERATIONS 12

/* A short life says little, so it takes this many to tell anything of a role. */
#define FEWEST_SHORT_LIVES 3

struct role_history {
    uint32_t id;
    uint32_t parent;
    char *pattern;
    char *name;
    uint64_t running;
    uint64_t exited;
    bool is_recycled;    /* a worker has started after one had exited */
    double concurrency;  /* how many run at a time, on average */
    double last_running; /* when any did */
    double typical_life;
    double next_window;
    double wanting_since; /* 0 unless it wants its heap traced */

    VEC(struct suspect) generations; /* those that lived long enough to judge; oldest first */
    suspect_list members;            /* those that run, as of the last look */

    int64_t memory_bytes;
    struct series memory;
    struct trend_clock clock;
    struct trend trend;
};

/* A zeroed one is empty. */
struct roles {
    VEC(struct role_history *) all;
    uint32_t last_id;
};

/* `parent` is the id of the parent's role, or 0. */
struct role_history *roles_join(struct roles *roles, uint32_t parent, const char *command);

/* For a worker that takes another role, by an exec or a new title. */
void role_leave(struct role_history *role);

/* Takes over `suspect`, which is kept only if `is_judged`. */
void role_bury(struct role_history *role, struct suspect *suspect, bool is_judged);

/* Call once each role's members are listed. */
void roles_finish_look(struct roles *roles, double now);

/* Whether it does, and a window is still worth waiting for. */
bool role_awaits_window(const struct role_history *role, double now);

/* The running worker that grows far faster than its siblings; or 0. */
pid_t role_odd_one_out(const struct role_history *role);

struct role role_describe(const struct role_history *role);
void roles_free(struct roles *roles);
