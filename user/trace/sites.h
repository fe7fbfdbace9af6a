/*
 * User space's half of the site table: what each slot stands for, and
 * when it may be reused. Not thread-safe.
 */
#pragma once

#include "user/ledger/raw_stacks.h"
#include "user/trace/kernel.h"
#include "user/trace/spaces.h"

struct live_site {
    uint32_t space;
    struct raw_stack *stack;
    struct site_totals totals;
};

typedef VEC(struct live_site) live_site_list;

struct sites;

/* NULL with errno. */
struct sites *sites_create(const struct kernel *kernel, uint32_t capacity);

/* Takes NULL. */
void sites_destroy(struct sites *sites);

/* Takes in the sites that BPF has announced. */
void sites_drain(struct sites *sites);

/* Lists the sites that hold blocks. Their stacks stay valid until sites_release(). */
void sites_read(struct sites *sites, live_site_list *list);
void sites_release(struct sites *sites, live_site_list *list);

/*
 * Frees the slots of gone spaces and, if room is short, of empty sites.
 * Returns the blocks that the former held.
 */
uint64_t sites_reclaim(struct sites *sites, const struct live_spaces *live);
