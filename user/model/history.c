#include "user/model/history.h"

#include <math.h>
#include <sys/param.h>

/* A fine interval now does not make up for the samples that were not taken before. */
static const double SAMPLING_MEMORY_SECONDS = 30;

/* A new process takes about this long to load itself, which says nothing of its rate later. */
static const double START_UP_SECONDS = 1;

/* It is also still starting up while it loads more libraries, as Python does for its imports. */
static const double LONGEST_START_UP_SECONDS = 60;

/* A short life is judged by its last half, or by as little as its last quarter. */
static const double EARLIEST_JUDGED_SHARE = 0.5;
static const double LATEST_JUDGED_SHARE = 0.75;

/* Pages mostly repeat what another site says better, and a single sample says next to nothing. */
enum { PAGES_HANDICAP = 4, ONE_SAMPLE_BYTES = 65536 };

static void picture_totals(struct history *history, struct worker_picture *picture, bool is_sample)
{
    const struct trend_clock *clock = &history->groups.clock;
    const struct trend_clock *heap_clock = &history->groups.heap_clock;
    const struct track *memory = &history->tracks[MEASURE_MEMORY];
    bool is_traced = tracing_is_continuous(&picture->facts.tracing);

    if (is_sample) {
        trend_add(&history->heap_trend, heap_clock, (double)picture->heap_bytes);
        trend_add(&history->rss_trend, clock, (double)picture->facts.rss_bytes);
        trend_add(&history->memory_trend, clock, (double)picture->memory_bytes);
        for (enum measure measure = 0; measure < MEASURES; measure++)
            series_add(&history->tracks[measure].series, picture->time,
                       (double)history->measures.values[measure]);
    }
    picture->heap_bytes_per_second =
        is_traced ? llround(trend_rate(&history->heap_trend, heap_clock)) : 0;
    picture->rss_bytes_per_second = llround(trend_rate(&history->rss_trend, clock));
    picture->memory_bytes_per_second = llround(
        track_rate(memory) > 0 ? track_rate(memory) : trend_rate(&history->memory_trend, clock));
    picture->shape = memory->shape.kind;
    picture->history = series_curve(&memory->series);
}

/* Start-up takes as long as it takes, so the first half of a new worker's life is left out. */
static void picture_growth(struct history *history, struct worker_picture *picture)
{
    const struct worker_facts *facts = &picture->facts;
    int64_t sizes[GROWING_SIZES] = {tracing_is_continuous(&facts->tracing) ? picture->heap_bytes
                                                                           : 0,
                                    picture->cuda_bytes, picture->memory_bytes};
    double window = GROWTH_WINDOW_SECONDS;

    if (facts->seen_from_start)
        window = fmin(window, (picture->time - facts->since) / 2);
    for (size_t i = 0; i < GROWING_SIZES; i++) {
        struct growth *growth = &history->growths[i];

        /* After a late attach a ledger starts from nothing, and all that it gains is growth. */
        if (growth->count == 0 && !facts->seen_from_start && i < LEDGER_SIZES)
            growth_add(growth, facts->since, window, 0);
        if (growth->count == 0 && history->groups.clock.weight == 0)
            continue;
        int64_t gain = growth_add(growth, picture->time, window, sizes[i]);
        picture->growth_bytes = MAX(picture->growth_bytes, gain);
    }
}

static void note_cut_stacks(struct worker_picture *picture)
{
    int64_t bytes = 0;
    int64_t count = 0;
    int64_t all_bytes = 0;

    vec_for_each (site, &picture->sites) {
        if (site->place.pool || domain_is_pages(site->place.domain))
            continue;
        all_bytes += site_cost(site);
        if (site->stack->cut != CUT_NONE &&
            (site_cost(site) > 0 || site->place.domain != DOMAIN_MMAP)) {
            bytes += site_cost(site);
            count += site->live_count;
        }
    }
    AUTO_FREE char *share =
        must_format("%.1f%% of live bytes", 100.0 * (double)bytes / (double)MAX(all_bytes, 1));
    blind_spots_add(&picture->facts.blind_spots, BLIND_INCOMPLETE_STACKS, (uint64_t)count, share);
}

static int64_t ranked(const struct site *site, int64_t figure)
{
    if (!domain_is_pages(site->place.domain))
        return MAX(figure, 0);
    return site->live_bytes > ONE_SAMPLE_BYTES ? MAX(figure, 0) / PAGES_HANDICAP : 0;
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    int by_rate = COMPARE(ranked(b, b->bytes_per_second), ranked(a, a->bytes_per_second));
    int by_size = COMPARE(ranked(b, site_cost(b)), ranked(a, site_cost(a)));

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

struct pool_history *history_of_pool(const struct history *history, const struct pool_reading *pool)
{
    vec_for_each (known, &history->pools) {
        if (known->name == pool->name && known->device == pool->device)
            return known;
    }
    return NULL;
}

static void picture_pool(struct history *history, const struct pool_reading *pool,
                         struct worker_picture *picture, bool is_sample)
{
    struct pool_history *known = history_of_pool(history, pool);

    if (!known) {
        vec_push(&history->pools, (struct pool_history){pool->name, .device = pool->device});
        known = vec_last(&history->pools);
    }
    if (known->unmatched_frees != pool->unmatched_frees)
        known->last_unmatched_free = picture->time;
    known->unmatched_frees = pool->unmatched_frees;
    if (is_sample) {
        trend_add(&known->held_trend, &history->groups.clock, (double)pool->held_bytes);
        series_add(&known->held.series, picture->time, (double)pool->held_bytes);
        series_add(&known->in_use.series, picture->time, (double)pool->in_use.bytes);
        series_add(&known->idle.series, picture->time,
                   (double)(pool->held_bytes - pool->in_use.bytes));
    }
    vec_push(&picture->pool_trends,
             (struct pool_trend){llround(trend_rate(&known->held_trend, &history->groups.clock)),
                                 series_curve(&known->held.series),
                                 series_curve(&known->in_use.series)});
}

static void forget_pools(struct history *history)
{
    vec_for_each (pool, &history->pools) {
        series_clear(&pool->held.series);
        series_clear(&pool->in_use.series);
        series_clear(&pool->idle.series);
    }
    vec_free(&history->pools);
}

static void note_tracing(struct history *history, const struct worker_facts *facts, double now)
{
    if (facts->heap_space != history->heap_space) {
        site_groups_forget_heap(&history->groups);
        series_clear(&history->tracks[MEASURE_HEAP].series);
        history->tracks[MEASURE_HEAP].shape = (struct shape){.kind = SHAPE_TOO_EARLY};
        history->heap_trend = (struct trend){0};
        history->heap_space = facts->heap_space;
    }
    if (facts->tracing.pools_are_paused)
        forget_pools(history);
    if (facts->tracing.state == TRACING_WINDOW)
        history->calm_from = now + SHORTEST_TREND_SECONDS;
    if (facts->unknown_frees != history->unknown_frees)
        history->last_unknown_free = now;
    history->unknown_frees = facts->unknown_frees;
    double faded =
        history->recent_sample_bytes * exp((history->last_look - now) / SAMPLING_MEMORY_SECONDS);
    history->recent_sample_bytes = facts->tracing.state == TRACING_SAMPLED
                                       ? fmax(faded, (double)facts->tracing.sample_bytes)
                                       : 0;
    history->last_look = now;
}

static void note_start_up(struct history *history, const struct worker_facts *facts, double now)
{
    if (facts->code_files > history->most_code_files && facts->seen_from_start &&
        now - facts->since < LONGEST_START_UP_SECONDS)
        history->started_up = now;
    history->most_code_files = MAX(history->most_code_files, facts->code_files);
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
    note_tracing(history, &picture->facts, now);
    note_start_up(history, &picture->facts, now);
    site_groups_add(&history->groups, &reading->sites, picture, is_sample);
    vec_for_each (pool, &reading->pools)
        vec_push(&picture->pools, *pool);
    vec_sort(&picture->pools, compare_pools);
    vec_for_each (pool, &picture->pools)
        picture_pool(history, pool, picture, is_sample);
    measures_take(&history->measures, picture, history->has_watched_parent);
    picture_totals(history, picture, is_sample);
    picture_growth(history, picture);
    note_cut_stacks(picture);
    vec_sort(&picture->sites, compare_sites);
    return picture;
}

struct judgement {
    bool is_of_life;
    double from;
    bool was_slowed;
};

static void judge(struct track *track, struct judgement how)
{
    if (how.is_of_life)
        track->shape = shape_of_life(&track->series, how.from, how.was_slowed);
    else if (!how.was_slowed || track->shape.kind != SHAPE_STEADY)
        track->shape = shape_of(&track->series, how.from);
}

static void judge_all(struct history *history, struct judgement how)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        judge(&history->tracks[measure], how);
    vec_for_each (group, &history->groups.tracked)
        judge((*group)->track, how);
    vec_for_each (pool, &history->pools) {
        judge(&pool->held, how);
        judge(&pool->in_use, how);
        judge(&pool->idle, how);
    }
}

/* A window slows a busy worker, and so its growth. What was steady before it still is. */
void history_judge(struct history *history, double now)
{
    const struct shape *shape = &history->tracks[MEASURE_PRIVATE].shape;

    judge_all(history, (struct judgement){.from = history->started_up,
                                          .was_slowed = now < history->calm_from});
    if (shape->kind != SHAPE_STEADY && shape->kind != SHAPE_TOO_EARLY && !shape->is_rising &&
        now > history->calm_from + SHORTEST_TREND_SECONDS)
        history->last_at_rest = now;
}

void history_judge_life(struct history *history, double born, double died)
{
    double from = fmin(fmax(history->started_up, born + (died - born) * EARLIEST_JUDGED_SHARE),
                       born + (died - born) * LATEST_JUDGED_SHARE);

    judge_all(history, (struct judgement){
                           .is_of_life = true, .from = from, .was_slowed = history->calm_from > 0});
}

void history_clear(struct history *history)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        series_clear(&history->tracks[measure].series);
    site_groups_clear(&history->groups);
    forget_pools(history);
    *history = (struct history){0};
}
