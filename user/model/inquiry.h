/* What the rules of diagnose.c share while they work on one worker. */
#pragma once

#include "user/model/diagnose.h"

/* A rate that the kernel or the driver vouches for, and how much of it is still unclaimed. */
struct room {
    double rate;
    double left;
};

struct inquiry {
    const struct history *history;
    const struct worker_picture *picture;
    bool is_of_life;
    struct room host, address_space, device;
    double unnamed_mappings; /* the part of the host's that is known not to be heap */
    struct diagnosis *result;
};

typedef VEC(const struct site_group *) group_list;

static inline const struct track *inquiry_track(const struct inquiry *inquiry, enum measure measure)
{
    return &inquiry->history->tracks[measure];
}

/* Whether a ledger's rate is borne out. A ledger that is biased gets less benefit of the doubt. */
bool room_fits(const struct room *room, double rate, bool is_biased);
void room_claim(struct room *room, double rate);

/* Those of a domain and a shape, the fastest first. The caller frees the list. */
group_list inquiry_groups(const struct inquiry *inquiry, enum domain domain, enum shape_kind kind);

/* The group that has gained most in `seconds`, if any has. `pool` may be NULL, for any. */
const struct site_group *inquiry_top_group(const struct inquiry *inquiry, enum domain domain,
                                           const struct pool_reading *pool, double seconds);

/*
 * Adds a suspicion whose rate, size and history are the track's, and whose place and
 * stack are the group's, which may be NULL. The result is valid until the next call.
 */
struct suspicion *inquiry_suspect(struct inquiry *inquiry, enum finding_kind kind,
                                  const struct track *track, const struct site_group *group);

/* Whether a short-lived worker freed most of it in the end, so that it was only its work. */
bool inquiry_was_freed(const struct inquiry *inquiry, const struct site_group *group);

/* The rules, each in the file of its subject. */
void rule_pools(struct inquiry *inquiry);
void rule_cuda(struct inquiry *inquiry);
void rule_heap(struct inquiry *inquiry);
void rule_heap_remainder(struct inquiry *inquiry);

/* Whether that much growth, with only the kernel's word for it, is worth a finding. */
bool inquiry_is_substantial(const struct inquiry *inquiry, double rate, double seconds);

/* Whether a group holds the memory of a pool that is already under suspicion. */
bool inquiry_backs_pool(const struct inquiry *inquiry, const struct site_group *group);
