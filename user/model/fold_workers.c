#include "user/model/fold_workers.h"

#include <signal.h>
#include <sys/param.h>

/* A kept worker has an "other" site for each of its few places. */
enum { OTHER_SITES_COST = 4 * SITE_COST };

struct candidate {
    const struct worker_picture *worker;
    size_t index;
};

static int standing_of(const struct worker_picture *worker)
{
    struct worker_exit exit = worker->facts.exit;

    if (exit.reason == KILLED_BY_OOM)
        return 0;
    if (exit.reason == STILL_RUNNING)
        return 1;
    return exit.reason == KILLED_BY_SIGNAL && exit.code == SIGKILL ? 2 : 3;
}

/* Within a standing, the snapshot's own order holds: by growth, with those long gone last. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    return COMPARE(standing_of(a->worker), standing_of(b->worker)) ?: COMPARE(a->index, b->index);
}

static bool *choose_workers(const struct snapshot *whole, struct report_budget *budget)
{
    bool *is_kept = must_calloc(whole->workers.count + 1, sizeof(*is_kept));
    VEC(struct candidate) candidates = {0};

    for (size_t i = 0; i < whole->workers.count; i++)
        vec_push(&candidates, (struct candidate){whole->workers.items[i], i});
    vec_sort(&candidates, compare_candidates);
    vec_for_each (candidate, &candidates)
        is_kept[candidate->index] =
            candidate->worker->facts.pid != 0 &&
            budget_spend(budget, worker_cost(candidate->worker) + OTHER_SITES_COST, NULL);
    vec_free(&candidates);
    return is_kept;
}

static void add_sites(struct worker_picture *sum, const struct worker_picture *worker)
{
    vec_for_each (site, &worker->sites) {
        vec_push(&sum->sites, *site);
        stack_retain(site->stack);
    }
}

static struct worker_picture *copy_worker(const struct worker_picture *worker)
{
    struct worker_picture *copy = must_calloc(1, sizeof(*copy));

    *copy = *worker;
    atomic_init(&copy->references, 1);
    worker_facts_copy(&copy->facts, &worker->facts);
    copy->history = curve_copy(&worker->history);
    copy->pools = (pool_reading_list){0};
    copy->pool_trends = (__typeof__(copy->pool_trends)){0};
    copy->sites = (__typeof__(copy->sites)){0};
    vec_for_each (pool, &worker->pools)
        vec_push(&copy->pools, *pool);
    vec_for_each (trend, &worker->pool_trends)
        vec_push(&copy->pool_trends,
                 (struct pool_trend){trend->held_bytes_per_second, curve_copy(&trend->held),
                                     curve_copy(&trend->in_use)});
    add_sites(copy, worker);
    return copy;
}

static void add_amounts(struct amount *sums, const struct amount *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums[i].bytes += amounts[i].bytes;
        sums[i].count += amounts[i].count;
    }
}

static void add_pool(struct worker_picture *worker, const struct pool_reading *pool, int64_t rate)
{
    size_t index = 0;

    while (index < worker->pools.count && (worker->pools.items[index].name != pool->name ||
                                           worker->pools.items[index].device != pool->device))
        index++;
    if (index == worker->pools.count) {
        vec_push(&worker->pools, (struct pool_reading){.name = pool->name, .device = pool->device});
        vec_push(&worker->pool_trends, (struct pool_trend){0});
    }
    struct pool_reading *sum = &worker->pools.items[index];
    worker->pool_trends.items[index].held_bytes_per_second += rate;
    sum->is_since_attach |= pool->is_since_attach;
    sum->held_bytes += pool->held_bytes;
    sum->estimated_bytes += pool->estimated_bytes;
    sum->requests += pool->requests;
    sum->misses += pool->misses;
    sum->doubtful_requests += pool->doubtful_requests;
    add_amounts(&sum->in_use, &pool->in_use, 1);
    add_amounts(&sum->idle_buffers, &pool->idle_buffers, 1);
    add_amounts(sum->idle_by_size, pool->idle_by_size, POOL_SIZE_CLASSES);
    add_amounts(sum->idle_by_age, pool->idle_by_age, POOL_AGE_CLASSES);
    for (size_t cap = 0; cap < POOL_CAPS; cap++)
        sum->freed_by_cap[cap] += pool->freed_by_cap[cap];
}

static void add_facts(struct worker_facts *sum, const struct worker_facts *facts)
{
    sum->since = MIN(sum->since, facts->since);
    sum->rss_bytes += facts->rss_bytes;
    sum->private_bytes += facts->private_bytes;
    sum->failed_allocations += facts->failed_allocations;
    sum->driver_bytes += facts->driver_bytes;
    sum->footprint.anonymous += facts->footprint.anonymous;
    sum->footprint.swap += facts->footprint.swap;
    sum->footprint.pss += facts->footprint.pss;
    sum->footprint.inherited += facts->footprint.inherited;
    sum->footprint.segments += facts->footprint.segments;

    /* If any part's heap sites are only what a window left, so are the sum's. */
    sum->tracing.window_time = MAX(sum->tracing.window_time, facts->tracing.window_time);
    sum->tracing.state = MAX(sum->tracing.state, facts->tracing.state);
}

static void add_worker(struct worker_picture *sum, const struct worker_picture *worker)
{
    add_facts(&sum->facts, &worker->facts);
    sum->time = MAX(sum->time, worker->time);
    sum->heap_bytes += worker->heap_bytes;
    sum->heap_bytes_per_second += worker->heap_bytes_per_second;
    sum->rss_bytes_per_second += worker->rss_bytes_per_second;
    sum->cuda_bytes += worker->cuda_bytes;
    sum->untraced_bytes += worker->untraced_bytes;
    sum->growth_bytes += worker->growth_bytes;
    sum->memory_bytes += worker->memory_bytes;
    sum->memory_bytes_per_second += worker->memory_bytes_per_second;
    sum->estimated |= worker->estimated;
    sum->split.total += worker->split.total;
    sum->split.heap_is_undivided |= worker->split.heap_is_undivided;
    for (size_t part = 0; part < GROWTH_PARTS; part++)
        sum->split.parts[part] += worker->split.parts[part];
    for (size_t i = 0; i < worker->pools.count; i++)
        add_pool(sum, &worker->pools.items[i],
                 i < worker->pool_trends.count ? worker->pool_trends.items[i].held_bytes_per_second
                                               : 0);
    add_sites(sum, worker);
}

static struct worker_picture *create_other(bool is_running)
{
    struct worker_picture *other = must_calloc(1, sizeof(*other));

    atomic_init(&other->references, 1);
    other->facts.command = must_format("(other %s workers)", is_running ? "running" : "exited");
    other->facts.exit.reason = is_running ? STILL_RUNNING : ENDED_UNSEEN;
    other->facts.since = INFINITY;
    return other;
}

void fold_workers(struct snapshot *folded, const struct snapshot *whole,
                  struct report_budget *budget)
{
    AUTO_FREE bool *is_kept = choose_workers(whole, budget);
    struct worker_picture *others[2] = {NULL, NULL};

    for (size_t i = 0; i < whole->workers.count; i++) {
        const struct worker_picture *worker = whole->workers.items[i];
        bool is_running = worker->facts.exit.reason == STILL_RUNNING;
        struct worker_picture **other = &others[!is_running];

        if (is_kept[i]) {
            vec_push(&folded->workers, copy_worker(worker));
            continue;
        }
        *other = *other ? *other : create_other(is_running);
        add_worker(*other, worker);
        blind_spots_add(&folded->blind_spots, BLIND_WORKERS_FOLDED, worker->facts.pid != 0, NULL);
        vec_for_each (spot, &worker->facts.blind_spots)
            blind_spots_add(&folded->blind_spots, spot->kind, spot->count, NULL);
    }
    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        if (others[i])
            vec_push(&folded->workers, others[i]);
    }
}
