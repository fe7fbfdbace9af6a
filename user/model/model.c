#include "user/model/model.h"

#include "user/model/conclude.h"
#include "user/model/graveyard.h"
#include "user/model/oom_events.h"
#include "user/model/subject.h"

#include <math.h>
#include <sys/param.h>

/* A new worker may still exec, or give itself a title. */
static const double NAMING_SECONDS = 2;

/* A recycled role gets one window at a time, in a worker that is past its start-up. */
static const double WINDOW_AT_SHARE_OF_LIFE = 0.4;
static const double LIVES_BETWEEN_WINDOWS = 1.5;
static const double LATER_WINDOW_SECONDS = 60;

enum { MOST_TRACING_EVENTS = 100 };

struct model {
    double start;
    double wall_start;
    struct tracing_policy policy;
    double now; /* from the start, as are all times below */
    struct subject *live;
    struct roles roles;
    struct graveyard graveyard;
    bool has_judged_any;
    worker_id_list wanted;

    struct track memory;
    struct trend_clock clock;
    struct trend trend;
    event_list events;
    event_list tracing_events;
    blind_spot_list observed_spots;
};

struct model *model_create(double now, double wall_time, struct tracing_policy policy)
{
    struct model *model = must_calloc(1, sizeof(*model));

    *model = (struct model){.start = now, .wall_start = wall_time, .policy = policy};
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    hash_destroy(model->live, subject_destroy);
    roles_free(&model->roles);
    graveyard_free(&model->graveyard);
    series_clear(&model->memory.series);
    vec_free(&model->wanted);
    blind_spots_free(&model->observed_spots);
    events_free(&model->events);
    events_free(&model->tracing_events);
    free(model);
}

static void assign_role(struct model *model, struct subject *subject,
                        const struct worker_facts *facts)
{
    uint32_t parent_role = subject->role ? subject->role->parent : 0;

    hash_for_each (other, model->live) {
        if (other->role && other->suspect.picture &&
            other->suspect.picture->facts.pid == facts->ppid)
            parent_role = other->role->id;
    }
    if (subject->role)
        role_leave(subject->role);
    subject->role = roles_join(&model->roles, parent_role, facts->command);
    subject->history.has_watched_parent = parent_role != 0;
}

static void note_tracing(struct model *model, const struct worker_facts *before,
                         const struct worker_facts *facts)
{
    event_list *events = &model->tracing_events;

    if (before->tracing.state == facts->tracing.state || facts->exit.reason != STILL_RUNNING)
        return;
    if (events->count == MOST_TRACING_EVENTS)
        memmove(events->items, events->items + 1, --events->count * vec_item_size(events));
    vec_push(events, (struct event){model->now, EVENT_TRACING_CHANGED, facts->pid, HEAP_PLACE,
                                    .count = 1, .status = (int)facts->tracing.state});
}

static struct subject *subject_for(struct model *model, const struct worker_facts *facts)
{
    struct subject *subject = hash_find(model->live, facts->id);
    const struct worker_facts *before = subject ? &subject->suspect.picture->facts : NULL;
    bool is_new = !before || before->space != facts->space;
    bool is_renamed = before && model->now - facts->since < NAMING_SECONDS &&
                      strcmp(before->command, facts->command) != 0;

    if (before)
        note_tracing(model, before, facts);
    if (!subject) {
        subject = must_calloc(1, sizeof(*subject));
        subject->id = facts->id;
        hash_add(model->live, id, subject);
    } else if (is_new) {
        subject_restart(subject);
    }
    if (is_new || is_renamed)
        assign_role(model, subject, facts);
    return subject;
}

static void observe_worker(struct model *model, const struct worker_reading *observed)
{
    struct worker_reading reading = *observed;
    struct tracing *tracing = &reading.facts.tracing;

    reading.facts.since = MAX(reading.facts.since - model->start, 0);
    if (tracing->window_time != 0)
        tracing->window_time -= model->start;
    struct subject *subject = subject_for(model, &reading.facts);

    subject_observe(subject, &reading, model->now, model->policy.mode);
    model->has_judged_any |= subject->suspect.picture->shape != SHAPE_TOO_EARLY ||
                             subject->role->generations.count >= FEWEST_SHORT_LIVES;
    if (reading.facts.exit.reason != STILL_RUNNING) {
        graveyard_add(&model->graveyard, subject->suspect.picture);
        subject_bury(subject);
        hash_remove(model->live, subject);
        subject_destroy(subject);
    }
}

static bool takes_roles_window(const struct model *model, const struct subject *subject)
{
    struct role_history *role = subject->role;
    double age = model->now - subject->suspect.picture->facts.since;
    double due = role->typical_life * WINDOW_AT_SHARE_OF_LIFE;

    if (role->wanting_since == 0 || model->now < role->next_window || age < due || age > 1.5 * due)
        return false;
    role->next_window = model->now + (role_awaits_window(role, model->now)
                                          ? role->typical_life * LIVES_BETWEEN_WINDOWS
                                          : LATER_WINDOW_SECONDS);
    return true;
}

static void take_stock(struct model *model)
{
    double bytes = 0;

    model->wanted.count = 0;
    vec_for_each (role, &model->roles.all)
        (*role)->members.count = 0;
    hash_for_each (subject, model->live) {
        vec_push(&subject->role->members, &subject->suspect);
        bytes += (double)subject->suspect.picture->memory_bytes;
        const struct suspect *suspect = &subject->suspect;
        bool has_enough_samples =
            suspect->knows_heap && suspect->picture->facts.tracing.state == TRACING_SAMPLED;

        if ((suspect->wants_heap && !has_enough_samples) || takes_roles_window(model, subject))
            vec_push(&model->wanted, subject->id);
    }
    roles_finish_look(&model->roles, model->now);
    if (!model->live || bytes == 0)
        return;
    series_add(&model->memory.series, model->now, bytes);
    model->memory.shape = shape_of(&model->memory.series, 0);
    trend_clock_tick(&model->clock, model->now);
    trend_add(&model->trend, &model->clock, bytes);
}

/* Ids follow births, and a parent must have its role before its child does. */
static int compare_by_id(const void *left, const void *right)
{
    return COMPARE((*(const struct worker_reading *const *)left)->facts.id,
                   (*(const struct worker_reading *const *)right)->facts.id);
}

void model_observe(struct model *model, const struct observation *observation)
{
    VEC(const struct worker_reading *) readings = {0};

    model->now = MAX(observation->time - model->start, 0);
    vec_for_each (reading, &observation->workers)
        vec_push(&readings, reading);
    vec_sort(&readings, compare_by_id);
    vec_for_each (reading, &readings)
        observe_worker(model, *reading);
    vec_free(&readings);
    take_stock(model);
    graveyard_trim(&model->graveyard);
    events_free(&model->events);
    events_add_all(&model->events, &observation->events);
    vec_for_each (event, &model->events)
        event->time = MAX(event->time - model->start, 0);
    blind_spots_free(&model->observed_spots);
    blind_spots_add_all(&model->observed_spots, &observation->blind_spots);
}

const worker_id_list *model_wanted_workers(const struct model *model)
{
    return &model->wanted;
}

static bool is_long_gone(const struct worker_picture *picture, double now)
{
    return picture->time < now - GROWTH_WINDOW_SECONDS && !picture_was_killed(picture);
}

static int compare_by_growth(const void *left, const void *right, void *now)
{
    const struct worker_picture *a = *(struct worker_picture *const *)left;
    const struct worker_picture *b = *(struct worker_picture *const *)right;
    int by_age = is_long_gone(a, *(const double *)now) - is_long_gone(b, *(const double *)now);

    if (by_age != 0)
        return by_age;
    if (a->growth_bytes != b->growth_bytes)
        return COMPARE(b->growth_bytes, a->growth_bytes);
    return a->heap_bytes != b->heap_bytes ? COMPARE(b->heap_bytes, a->heap_bytes)
                                          : COMPARE(a->facts.id, b->facts.id);
}

static int64_t room_under(struct memory_limit limit)
{
    return limit.kind == LIMIT_UNKNOWN ? INT64_MAX : limit.bytes - limit.used_bytes;
}

static void add_workers(const struct model *model, struct snapshot *snapshot)
{
    double now = model->now;

    hash_for_each (subject, model->live) {
        struct worker_picture *picture = subject->suspect.picture;

        vec_push(&snapshot->workers, worker_picture_retain(picture));
        snapshot->memory_bytes += picture->memory_bytes;
        if (room_under(picture->facts.limit) < room_under(snapshot->limit))
            snapshot->limit = picture->facts.limit;
    }
    vec_for_each (picture, &model->graveyard.pictures)
        vec_push(&snapshot->workers, worker_picture_retain(*picture));
    if (snapshot->workers.count > 0)
        qsort_r(snapshot->workers.items, snapshot->workers.count, vec_item_size(&snapshot->workers),
                compare_by_growth, &now);
    /* A role is left empty by a worker that only passed through it on its way to an exec. */
    vec_for_each (role, &model->roles.all) {
        if ((*role)->running + (*role)->exited > 0)
            vec_push(&snapshot->roles, role_describe(*role));
    }
}

static enum verdict verdict_without_findings(const struct model *model)
{
    enum verdict verdict = model->has_judged_any ? VERDICT_HEALTHY : VERDICT_TOO_EARLY;

    hash_for_each (subject, model->live) {
        if (subject->awaits_heap ||
            (model->policy.mode == MODE_AUTO && role_awaits_window(subject->role, model->now)))
            return VERDICT_LOOKING;
        if (subject_is_undecided(subject))
            verdict = VERDICT_TOO_EARLY;
    }
    return verdict;
}

static int compare_events(const void *left, const void *right)
{
    return COMPARE(((const struct event *)left)->time, ((const struct event *)right)->time);
}

struct snapshot *model_snapshot(const struct model *model, bool is_final)
{
    struct snapshot *snapshot = must_calloc(1, sizeof(*snapshot));
    double rate = track_rate(&model->memory) > 0 ? track_rate(&model->memory)
                                                 : trend_rate(&model->trend, &model->clock);

    snapshot->started_at = model->wall_start;
    snapshot->duration = model->now;
    snapshot->is_final = is_final;
    snapshot->policy = model->policy;
    snapshot->memory_bytes_per_second = model->live ? llround(rate) : 0;
    snapshot->history = series_curve(&model->memory.series);
    add_workers(model, snapshot);
    conclude(&model->roles, snapshot);
    snapshot->verdict = verdict_without_findings(model);
    snapshot->is_looking = snapshot->verdict == VERDICT_LOOKING;
    if (snapshot->findings.count > 0)
        snapshot->verdict = VERDICT_GROWING;
    blind_spots_add_all(&snapshot->blind_spots, &model->observed_spots);
    blind_spots_add_all(&snapshot->blind_spots, &model->graveyard.forgotten_spots);
    events_add_all(&snapshot->events, &model->events);
    events_add_all(&snapshot->events, &model->tracing_events);
    add_oom_events(snapshot);
    if (snapshot->events.count > model->events.count)
        vec_sort(&snapshot->events, compare_events);
    return snapshot;
}
