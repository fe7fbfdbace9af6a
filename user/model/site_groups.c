#include "user/model/site_groups.h"

#include "user/model/headline.h"

#include <math.h>
#include <string.h>

/* An empty site is remembered, so that a buffer that comes and goes is not new each time. */
static const double EMPTY_SITE_SECONDS = 3 * TREND_MEMORY_SECONDS;

static const int64_t SMALLEST_TRACKED_BYTES = 32000;
static const double SHORTEST_TRACKING_SECONDS = 2;

struct site_id {
    uint64_t stack_key;
    struct site_place place;
};

struct site_history {
    struct site_id id;
    struct site_group *group;
    struct trend trend;
    double last_live;
    struct site current; /* its stack is borrowed from the reading at hand, or NULL */
    UT_hash_handle hh;
};

int64_t site_cost(const struct site *site)
{
    return site->place.domain == DOMAIN_MMAP ? site->resident_bytes : site->live_bytes;
}

static uint64_t hash_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

static uint64_t line_of(const struct stack *stack)
{
    const struct frame *frame = headline_frame(stack);
    if (!frame)
        return 0;
    uint64_t name =
        hash_text(frame->function) ^ hash_text(frame->file ? frame->file : frame->module);

    return name << 32 ^ (frame->line > 0 ? (uint64_t)frame->line : frame->address);
}

static struct site_group *join_group(struct site_groups *groups, const struct site_reading *reading)
{
    struct group_id id = {line_of(reading->stack), reading->place};
    struct site_group *group = hash_find(groups->groups, id);

    if (!group) {
        group = must_calloc(1, sizeof(*group));
        group->id = id;
        group->largest_site = -1;
        hash_add(groups->groups, id, group);
    }
    group->sites++;
    return group;
}

static void untrack(struct site_groups *groups, struct site_group *group)
{
    vec_for_each (tracked, &groups->tracked) {
        if (*tracked == group)
            *tracked = groups->tracked.items[--groups->tracked.count];
    }
    series_clear(&group->track->series);
    free(group->track);
    group->track = NULL;
}

static void remove_site(struct site_groups *groups, struct site_history *site)
{
    struct site_group *group = site->group;

    hash_remove(groups->sites, site);
    free(site);
    if (--group->sites > 0)
        return;
    if (group->track)
        untrack(groups, group);
    hash_remove(groups->groups, group);
    stack_release(group->stack);
    free(group);
}

static void add_reading(struct site_groups *groups, const struct site_reading *reading)
{
    struct site_id id = {reading->stack->key, reading->place};
    struct site_history *site = hash_find(groups->sites, id);

    if (!site) {
        site = must_calloc(1, sizeof(*site));
        site->id = id;
        site->group = join_group(groups, reading);
        hash_add(groups->sites, id, site);
    }
    site->current.stack = reading->stack;
    site->current.place = reading->place;
    site->current.estimated |= reading->estimated;
    site->current.live_bytes += reading->live_bytes;
    site->current.live_count += reading->live_count;
    site->current.error_bytes = combine_errors(site->current.error_bytes, reading->error_bytes);
    site->current.total_age += reading->total_age;
    site->current.resident_bytes += reading->resident_bytes;
}

static void add_to_group(struct site_group *group, const struct site *site)
{
    group->bytes += site_cost(site);
    group->count += site->live_count;
    group->error_bytes = combine_errors(group->error_bytes, site->error_bytes);
    group->estimated |= site->estimated;
    if (site_cost(site) > group->largest_site) {
        group->largest_site = site_cost(site);
        stack_release(group->stack);
        group->stack = stack_retain(site->stack);
    }
}

static void picture_site(struct site_groups *groups, struct site_history *site,
                         struct worker_picture *picture, bool is_sample)
{
    bool is_heap = site->id.place.domain == DOMAIN_HEAP;
    const struct trend_clock *clock = is_heap ? &groups->heap_clock : &groups->clock;

    if (is_sample)
        trend_add(&site->trend, clock, (double)site_cost(&site->current));
    if (!site->current.stack) {
        if (picture->time - site->last_live > EMPTY_SITE_SECONDS)
            remove_site(groups, site);
        return;
    }
    /* A window's blocks gathered at a fraction of the worker's speed, and then stood still. */
    if (!is_heap || tracing_is_continuous(&picture->facts.tracing))
        site->current.bytes_per_second = llround(trend_rate(&site->trend, clock));
    add_to_group(site->group, &site->current);
    stack_retain(site->current.stack);
    vec_push(&picture->sites, site->current);
    site->current = (struct site){0};
    site->last_live = picture->time;
}

static bool make_room(struct site_groups *groups, double now)
{
    struct site_group *stalest = NULL;

    if (groups->tracked.count < MOST_TRACKED_GROUPS)
        return true;
    vec_for_each (group, &groups->tracked) {
        enum shape_kind kind = (*group)->track->shape.kind;

        if (kind != SHAPE_STEADY && kind != SHAPE_SAWTOOTH &&
            now - (*group)->peak_time >= SHORTEST_TRACKING_SECONDS &&
            (!stalest || (*group)->peak_time < stalest->peak_time))
            stalest = *group;
    }
    if (stalest)
        untrack(groups, stalest);
    return stalest;
}

static void start_tracking(struct site_groups *groups, struct site_group *group)
{
    group->track = must_calloc(1, sizeof(*group->track));
    if (groups->has_previous)
        series_add(&group->track->series, groups->previous_time, (double)group->previous_bytes);
    vec_push(&groups->tracked, group);
}

static int compare_by_gain(const void *left, const void *right)
{
    const struct site_group *a = *(struct site_group *const *)left;
    const struct site_group *b = *(struct site_group *const *)right;

    return COMPARE(b->bytes - b->previous_bytes, a->bytes - a->previous_bytes);
}

static void track_groups(struct site_groups *groups, double now)
{
    VEC(struct site_group *) candidates = {0};

    hash_for_each (group, groups->groups) {
        /* One that has lost its track need not regain a peak from long ago to get another. */
        if (!group->track && now - group->peak_time > TREND_MEMORY_SECONDS &&
            group->bytes < group->peak)
            group->peak = group->bytes;
        if (group->bytes <= group->peak)
            continue;
        group->peak = group->bytes;
        group->peak_time = now;
        if (!group->track && group->bytes >= SMALLEST_TRACKED_BYTES)
            vec_push(&candidates, group);
    }
    vec_sort(&candidates, compare_by_gain);
    for (size_t i = 0; i < candidates.count && make_room(groups, now); i++)
        start_tracking(groups, candidates.items[i]);
    vec_free(&candidates);
    vec_for_each (group, &groups->tracked)
        series_add(&(*group)->track->series, now, (double)(*group)->bytes);
    groups->previous_time = now;
    groups->has_previous = true;
}

void site_groups_add(struct site_groups *groups, const site_reading_list *readings,
                     struct worker_picture *picture, bool is_sample)
{
    if (is_sample) {
        trend_clock_tick(&groups->clock, picture->time);
        trend_clock_tick(&groups->heap_clock, picture->time);
    }
    hash_for_each (group, groups->groups) {
        group->previous_bytes = group->bytes;
        group->bytes = group->count = group->error_bytes = 0;
        group->largest_site = -1;
        group->estimated = false;
    }
    vec_for_each (reading, readings)
        add_reading(groups, reading);
    hash_for_each (site, groups->sites)
        picture_site(groups, site, picture, is_sample);
    if (is_sample)
        track_groups(groups, picture->time);
}

void site_groups_forget_heap(struct site_groups *groups)
{
    hash_for_each (site, groups->sites) {
        if (site->id.place.domain == DOMAIN_HEAP)
            remove_site(groups, site);
    }
    groups->heap_clock = (struct trend_clock){0};
}

void site_groups_clear(struct site_groups *groups)
{
    hash_for_each (site, groups->sites)
        remove_site(groups, site);
    vec_free(&groups->tracked);
    *groups = (struct site_groups){0};
}
