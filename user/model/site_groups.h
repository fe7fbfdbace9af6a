/*
 * Follows a worker's sites from look to look, and gathers those that a person would
 * take for one: the same place and the same headline frame, whatever called that.
 */
#pragma once

#include "user/base/hash.h"
#include "user/model/snapshot.h"
#include "user/model/track.h"
#include "user/model/trend.h"

/* Only so many of a worker's groups have a history: those that last reached a new peak. */
#define MOST_TRACKED_GROUPS 48

struct group_id {
    uint64_t line; /* equal for one headline frame, in any worker */
    struct site_place place;
};

struct site_group {
    struct group_id id;
    struct stack *stack; /* of its largest site */
    int64_t bytes;       /* for a private mapping, those that are resident */
    int64_t count;
    int64_t error_bytes;
    bool estimated;
    struct track *track; /* NULL unless it is tracked */
    int64_t peak;

    /* The rest is private to site_groups.c. */
    int64_t previous_bytes;
    int64_t largest_site;
    double peak_time;
    size_t sites;
    UT_hash_handle hh;
};

/* A zeroed one is empty. */
struct site_groups {
    struct site_history *sites;
    struct site_group *groups;
    VEC(struct site_group *) tracked;
    struct trend_clock clock;
    struct trend_clock heap_clock; /* which starts again with the heap's ledger */
    double previous_time;
    bool has_previous;
};

/* Fills in the picture's sites, unsorted. Only with `is_sample` do they enter rates and tracks. */
void site_groups_add(struct site_groups *groups, const site_reading_list *readings,
                     struct worker_picture *picture, bool is_sample);

void site_groups_forget_heap(struct site_groups *groups);

/* Leaves it empty. */
void site_groups_clear(struct site_groups *groups);

/* What a site is ranked and followed by. */
int64_t site_cost(const struct site *site);
