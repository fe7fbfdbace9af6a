/* The last pictures of exited workers, within bounds. */
#pragma once

#include "user/model/snapshot.h"

/* Beyond either, the least telling exited workers are forgotten, and counted. */
#define MOST_EXITED_WORKERS 1000
#define MOST_EXITED_SITES 250000

/* This many are kept whatever their size. */
#define FEWEST_EXITED_WORKERS 16

/* A zeroed one is empty. */
struct graveyard {
    VEC(struct worker_picture *) pictures;
    size_t sites;
    blind_spot_list forgotten_spots;
};

/* Takes its own reference. */
void graveyard_add(struct graveyard *graveyard, struct worker_picture *picture);

/* Brings it back within its bounds. */
void graveyard_trim(struct graveyard *graveyard);

void graveyard_free(struct graveyard *graveyard);

/* SIGKILL is how the OOM killer ends a process, so such a worker may be the whole story. */
bool picture_was_killed(const struct worker_picture *picture);
