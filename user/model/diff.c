#include "user/model/diff.h"

#include "user/base/hash.h"
#include "user/model/profile.h"
#include "user/model/stack_identity.h"

#include <inttypes.h>
#include <string.h>

struct tally {
    char *key;
    struct change change;
    UT_hash_handle hh;
};

/* With `stack` NULL, the site counts towards its place's total. */
static void add_site(struct tally **tallies, int side, const struct site *site,
                     const struct stack *stack)
{
    AUTO_FREE char *key = must_format("%" PRIx64 " %d %s", stack ? stack_name_key(stack) : 0,
                                      site->place.domain, site->place.pool ?: "");
    struct tally *tally;

    HASH_FIND_STR(*tallies, key, tally);
    if (!tally) {
        tally = must_calloc(1, sizeof(*tally));
        *tally = (struct tally){must_strdup(key), .change = {site->place, .stack = stack}};
        HASH_ADD_KEYPTR(hh, *tallies, tally->key, strlen(key), tally);
    }
    tally->change.bytes[side] += site_bytes_in_use(site);
    tally->change.count[side] += site->live_count;
    tally->change.estimated |= site->estimated;
}

static int compare_gains(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;

    return COMPARE(change_gain(b), change_gain(a)) ?: COMPARE(a->place.domain, b->place.domain);
}

static void tally_destroy(struct tally *tally)
{
    free(tally->key);
    free(tally);
}

static change_list list_changes(const struct diff *diff, bool by_stack)
{
    struct tally *tallies = NULL;
    change_list changes = {0};

    /* The later one first, so that its lines are shown. */
    for (int side = AFTER; side >= BEFORE; side--) {
        vec_for_each (worker, &diff->sides[side]->workers) {
            vec_for_each (site, &(*worker)->sites)
                add_site(&tallies, side, site, by_stack ? site->stack : NULL);
        }
    }
    hash_for_each (tally, tallies) {
        if (!by_stack || change_gain(&tally->change) != 0)
            vec_push(&changes, tally->change);
    }
    hash_destroy(tallies, tally_destroy);
    vec_sort(&changes, compare_gains);
    return changes;
}

struct diff diff_create(const struct snapshot *before, const struct snapshot *after)
{
    struct diff diff = {.sides = {before, after}};

    diff.totals = list_changes(&diff, false);
    diff.stacks = list_changes(&diff, true);
    return diff;
}

void diff_free(struct diff *diff)
{
    vec_free(&diff->totals);
    vec_free(&diff->stacks);
}
