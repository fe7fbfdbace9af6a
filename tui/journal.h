/* The forks, execs and exits that show as one snapshot follows another. */
#pragma once

#include "user/model/snapshot.h"

enum milestone_kind { MILESTONE_ATTACH, MILESTONE_FORK, MILESTONE_EXEC, MILESTONE_EXIT };

struct milestone {
    uint64_t number; /* never reused */
    double time;
    enum milestone_kind kind;
    uint64_t worker_id;
    pid_t pid;
    struct worker_exit exit;
    char *text;
};

/* A zeroed one is empty. */
struct journal {
    VEC(struct milestone) milestones; /* as they were noticed */
    uint64_t forgotten;
    struct known_worker *workers;
};

/* `knows_forks` is false for a saved report, which does not say whether a new worker has exec'd. */
void journal_observe(struct journal *journal, const struct snapshot *snapshot, bool knows_forks);
void journal_free(struct journal *journal);
