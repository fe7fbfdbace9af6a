#include "user/model/history.h"

#include "user/base/hash.h"

#include <math.h>
#include <sys/param.h>

/* A new process takes about this long to load itself, which says nothing of its rate later. */
static const double START_UP_SECONDS = 1;

/* An empty site is remembered this long, so that a buffer that comes and goes is not new each time.
 */
static const double EMPTY_SITE_SECONDS = 3 * TREND_MEMORY_SECONDS;

struct site_id {
    uint64_t stack_key;
    struct site_place place;
};

struct site_history {
    struct site_id id;
    struct trend trend;
    double last_live;
    struct site current; /* its stack is borrowed from the reading at hand, or NULL */
    UT_hash_handle hh;
};

static void add_site_reading(struct history *history, const struct site_reading *reading)
{
    struct site_id id = {reading->stack->key, reading->place};
    struct site_history *site = hash_find(history->sites, id);

    if (!site) {
        site = must_calloc(1, sizeof(*site));
        site->id = id;
        hash_add(history->sites, id, site);
    }
    site->current.stack = reading->stack;
    site->current.place = reading->place;
    site->current.estimated |= reading->estimated;
    site->current.live_bytes += reading->live_bytes;
    site->current.live_count += reading->live_count;
}

static void add_to_picture(struct worker_picture *picture, struct site site)
{
    stack_retain(site.stack);
    vec_push(&picture->sites, site);
    picture->heap_bytes += site.place.domain == DOMAIN_HEAP ? site.live_bytes : 0;
    picture->cuda_bytes += domain_is_cuda(site.place.domain) ? site.live_bytes : 0;
    picture->untraced_bytes -= site.place.domain == DOMAIN_CUDA_DEVICE ? site.live_bytes : 0;
    picture->estimated |= site.estimated;
}

static void picture_sites(struct history *history, struct worker_picture *picture, bool is_sample)
{
    hash_for_each (site, history->sites) {
        if (is_sample)
            trend_add(&site->trend, &history->clock, (double)site->current.live_bytes);
        if (site->current.stack) {
            site->current.bytes_per_second = llround(trend_rate(&site->trend, &history->clock));
            add_to_picture(picture, site->current);
            site->current = (struct site){0};
            site->last_live = picture->time;
        } else if (picture->time - site->last_live > EMPTY_SITE_SECONDS) {
            hash_remove(history->sites, site);
            free(site);
        }
    }
}

static void picture_totals(struct history *history, struct worker_picture *picture, bool is_sample)
{
    int64_t rss_bytes = (int64_t)picture->facts.rss_bytes;

    if (is_sample) {
        trend_add(&history->heap_trend, &history->clock, (double)picture->heap_bytes);
        trend_add(&history->rss_trend, &history->clock, (double)rss_bytes);
    }
    picture->heap_bytes_per_second = llround(trend_rate(&history->heap_trend, &history->clock));
    picture->rss_bytes_per_second = llround(trend_rate(&history->rss_trend, &history->clock));
}

/* Start-up takes as long as it takes, so the first half of a new worker's life is left out. */
static void picture_growth(struct history *history, struct worker_picture *picture)
{
    const struct worker_facts *facts = &picture->facts;
    int64_t sizes[GROWING_SIZES] = {picture->heap_bytes, picture->cuda_bytes,
                                    (int64_t)facts->rss_bytes};
    double window = GROWTH_WINDOW_SECONDS;

    if (facts->seen_from_start)
        window = fmin(window, (picture->time - facts->since) / 2);
    for (size_t i = 0; i < GROWING_SIZES; i++) {
        struct growth *growth = &history->growths[i];

        /* After a late attach a ledger starts from nothing, and all that it gains is growth. */
        if (growth->count == 0 && !facts->seen_from_start && i < LEDGER_SIZES)
            growth_add(growth, facts->since, window, 0);
        if (growth->count == 0 && history->clock.weight == 0)
            continue;
        int64_t gain = growth_add(growth, picture->time, window, sizes[i]);
        picture->growth_bytes = MAX(picture->growth_bytes, gain);
    }
}

static void note_cut_stacks(struct worker_picture *picture)
{
    int64_t bytes = 0;
    int64_t count = 0;

    vec_for_each (site, &picture->sites) {
        if (site->stack->cut != CUT_NONE && !site->place.pool) {
            bytes += site->live_bytes;
            count += site->live_count;
        }
    }
    AUTO_FREE char *share = must_format(
        "%.1f%% of live bytes",
        100.0 * (double)bytes / (double)MAX(picture->heap_bytes + picture->cuda_bytes, 1));
    blind_spots_add(&picture->facts.blind_spots, BLIND_INCOMPLETE_STACKS, (uint64_t)count, share);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    int by_rate = COMPARE(MAX(b->bytes_per_second, 0), MAX(a->bytes_per_second, 0));
    int by_size = COMPARE(b->live_bytes, a->live_bytes);

    if (by_rate != 0)
        return by_rate;
    return by_size != 0 ? by_size : COMPARE(a->stack->key, b->stack->key);
}

static int compare_pools(const void *left, const void *right)
{
    const struct pool_reading *a = left;
    const struct pool_reading *b = right;

    return COMPARE(b->held_bytes, a->held_bytes);
}

/* What a process frees on its way out says nothing of its rate, either. */
static bool is_trend_sample(const struct worker_facts *facts, double now)
{
    return facts->exit.reason == STILL_RUNNING && facts->rss_bytes > 0 &&
           (!facts->seen_from_start || now - facts->since >= START_UP_SECONDS);
}

struct worker_picture *history_add(struct history *history, const struct worker_reading *reading,
                                   double now)
{
    struct worker_picture *picture = worker_picture_retain(must_calloc(1, sizeof(*picture)));
    bool is_sample = is_trend_sample(&reading->facts, now);

    worker_facts_copy(&picture->facts, &reading->facts);
    picture->time = now;
    if (is_sample)
        trend_clock_tick(&history->clock, now);
    vec_for_each (site, &reading->sites)
        add_site_reading(history, site);
    picture_sites(history, picture, is_sample);
    picture_totals(history, picture, is_sample);
    picture_growth(history, picture);
    note_cut_stacks(picture);
    picture->untraced_bytes = MAX(picture->untraced_bytes + picture->facts.driver_bytes, 0);
    vec_for_each (pool, &reading->pools)
        vec_push(&picture->pools, *pool);
    vec_sort(&picture->pools, compare_pools);
    for (size_t i = 0; i < picture->pools.count; i++)
        vec_push(&picture->pool_trends, (struct pool_trend){0});
    vec_sort(&picture->sites, compare_sites);
    return picture;
}

void history_clear(struct history *history)
{
    hash_destroy(history->sites, free);
    *history = (struct history){0};
}
