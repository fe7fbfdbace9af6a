#include "user/base/hash.h"
#include "user/model/fold_workers.h"
#include "user/model/profile.h"

#include <string.h>

/* A site counts as large as it will be after this long at its rate. */
static const double SECONDS_AHEAD = 600;

/* The story of a run is in those that run, and far more in one that ran out of memory. */
static const double EXITED_WEIGHT = 0.1;
static const double VICTIM_WEIGHT = 100;

/* No other stack has it, short of a collision of hashes. */
static const uint64_t OTHER_STACK_KEY = UINT64_MAX;

struct ranked_site {
    double score;
    size_t order;
    const struct site *site;
};

typedef VEC(struct ranked_site) site_ranking;

struct site_key {
    struct site_place place;
    uint64_t stack;
};

struct site_slot {
    struct site_key key;
    size_t index;
    UT_hash_handle hh;
};

static void add_site(struct site *sum, const struct site *site)
{
    sum->estimated |= site->estimated;
    sum->live_bytes += site->live_bytes;
    sum->live_count += site->live_count;
    sum->bytes_per_second += site->bytes_per_second;
    sum->error_bytes = combine_errors(sum->error_bytes, site->error_bytes);
    sum->total_age += site->total_age;
    sum->resident_bytes += site->resident_bytes;
}

/* Adds up the sites that have one place and stack, where the first of them stands. */
static void combine_sites(struct worker_picture *worker)
{
    struct site_slot *slots = NULL;
    size_t count = 0;

    vec_for_each (site, &worker->sites) {
        struct site_key key = {site->place, site->stack->key};
        struct site_slot *slot = hash_find(slots, key);

        if (slot) {
            add_site(&worker->sites.items[slot->index], site);
            stack_release(site->stack);
            continue;
        }
        slot = must_calloc(1, sizeof(*slot));
        *slot = (struct site_slot){key, .index = count};
        hash_add(slots, key, slot);
        worker->sites.items[count++] = *site;
    }
    worker->sites.count = count;
    hash_destroy(slots, free);
}

static void rank_sites(site_ranking *ranking, const struct worker_picture *worker)
{
    enum exit_reason reason = worker->facts.exit.reason;
    double weight = reason == STILL_RUNNING   ? 1
                    : reason == KILLED_BY_OOM ? VICTIM_WEIGHT
                                              : EXITED_WEIGHT;

    vec_for_each (site, &worker->sites) {
        double ahead = (double)site_bytes_in_use(site) +
                       fmax((double)site->bytes_per_second, 0) * SECONDS_AHEAD;
        size_t order = ranking->count;

        vec_push(ranking, (struct ranked_site){ahead * weight, order, site});
    }
}

static int compare_scores(const void *left, const void *right)
{
    const struct ranked_site *a = left;
    const struct ranked_site *b = right;

    return COMPARE(b->score, a->score) ?: COMPARE(a->order, b->order);
}

/* One flag for each site of each worker, in their order. */
static bool *choose_sites(const struct snapshot *folded, struct report_budget *budget)
{
    site_ranking ranking = {0};

    vec_for_each (worker, &folded->workers)
        rank_sites(&ranking, *worker);
    vec_sort(&ranking, compare_scores);

    bool *is_kept = must_calloc(ranking.count + 1, sizeof(*is_kept));
    vec_for_each (ranked, &ranking)
        is_kept[ranked->order] = ranked->site->stack->cut != CUT_FOLDED &&
                                 budget_spend(budget, SITE_COST, ranked->site->stack);
    vec_free(&ranking);
    return is_kept;
}

/* Returns how many were folded. */
static size_t fold_unkept(struct worker_picture *worker, const bool *is_kept, struct stack *other)
{
    __typeof__(worker->sites) all = worker->sites;
    size_t count = 0;

    worker->sites = (__typeof__(all)){0};
    for (size_t i = 0; i < all.count; i++) {
        if (is_kept[i])
            vec_push(&worker->sites, all.items[i]);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (is_kept[i])
            continue;
        count += all.items[i].stack->cut != CUT_FOLDED;
        stack_release(all.items[i].stack);
        all.items[i].stack = stack_retain(other);
        vec_push(&worker->sites, all.items[i]);
    }
    vec_free(&all);
    combine_sites(worker);
    return count;
}

void fold_sites(struct snapshot *folded, struct report_budget *budget)
{
    vec_for_each (worker, &folded->workers) {
        if ((*worker)->facts.pid == 0)
            combine_sites(*worker);
    }
    struct stack *other = stack_create(OTHER_STACK_KEY, CUT_FOLDED, &(frame_list){0});
    AUTO_FREE bool *is_kept = choose_sites(folded, budget);
    const bool *flags = is_kept;

    vec_for_each (worker, &folded->workers) {
        size_t count = (*worker)->sites.count;

        blind_spots_add(&folded->blind_spots, BLIND_SITES_FOLDED,
                        fold_unkept(*worker, flags, other), NULL);
        flags += count;
    }
    stack_release(other);
}
