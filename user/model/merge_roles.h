/* The part of merging that joins roles of the same name. */
#pragma once

#include "user/model/snapshot.h"

/* A zeroed one is empty. */
struct role_merger {
    struct merged_role *roles;
};

/* Gives the part's workers and findings their new role ids. The part must outlive the merger. */
void role_merger_add(struct role_merger *merger, struct snapshot *part);

/* Gives the roles to `whole`, and empties the merger. */
void role_merger_finish(struct role_merger *merger, struct snapshot *whole);
