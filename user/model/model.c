#include "user/model/model.h"

#include "user/base/hash.h"
#include "user/model/history.h"

#include <signal.h>
#include <sys/param.h>

struct live_worker {
    uint64_t id;
    struct history history;
    struct worker_picture *picture;
    UT_hash_handle hh;
};

struct model {
    double start;
    double wall_start;
    double now;
    struct live_worker *live;
    VEC(struct worker_picture *) exited;
    size_t exited_sites;
    event_list events;
    blind_spot_list observed_spots;
    blind_spot_list forgotten_spots;
};

struct model *model_create(double now, double wall_time)
{
    struct model *model = must_calloc(1, sizeof(*model));

    *model = (struct model){.start = now, .wall_start = wall_time, .now = now};
    return model;
}

static void live_worker_destroy(struct live_worker *worker)
{
    history_clear(&worker->history);
    worker_picture_release(worker->picture);
    free(worker);
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    hash_destroy(model->live, live_worker_destroy);
    vec_for_each (picture, &model->exited)
        worker_picture_release(*picture);
    vec_free(&model->exited);
    blind_spots_free(&model->observed_spots);
    blind_spots_free(&model->forgotten_spots);
    events_free(&model->events);
    free(model);
}

static void observe_worker(struct model *model, const struct worker_reading *reading)
{
    struct live_worker *worker = hash_find(model->live, reading->facts.id);

    if (!worker) {
        worker = must_calloc(1, sizeof(*worker));
        worker->id = reading->facts.id;
        hash_add(model->live, id, worker);
    } else if (worker->picture->facts.space != reading->facts.space) {
        history_clear(&worker->history);
    }
    worker_picture_release(worker->picture);
    worker->picture = history_add(&worker->history, reading, model->now);

    if (reading->facts.exit.reason != STILL_RUNNING) {
        vec_push(&model->exited, worker_picture_retain(worker->picture));
        model->exited_sites += worker->picture->sites.count;
        hash_remove(model->live, worker);
        live_worker_destroy(worker);
    }
}

/* SIGKILL is how the OOM killer ends a process, so such a worker may be the whole story. */
static bool was_killed(const struct worker_picture *picture)
{
    return picture->facts.exit.reason == KILLED_BY_SIGNAL && picture->facts.exit.code == SIGKILL;
}

static int compare_by_interest(const void *left, const void *right)
{
    const struct worker_picture *a = *(struct worker_picture *const *)left;
    const struct worker_picture *b = *(struct worker_picture *const *)right;

    if (was_killed(a) != was_killed(b))
        return was_killed(b) - was_killed(a);
    return a->heap_bytes != b->heap_bytes ? COMPARE(b->heap_bytes, a->heap_bytes)
                                          : COMPARE(b->facts.id, a->facts.id);
}

static bool remembers_too_much(const struct model *model)
{
    return model->exited.count > MOST_EXITED_WORKERS ||
           (model->exited.count > FEWEST_EXITED_WORKERS && model->exited_sites > MOST_EXITED_SITES);
}

static void forget_excess(struct model *model)
{
    if (remembers_too_much(model))
        vec_sort(&model->exited, compare_by_interest);
    while (remembers_too_much(model)) {
        struct worker_picture *picture = model->exited.items[--model->exited.count];

        blind_spots_add(&model->forgotten_spots, BLIND_WORKERS_FORGOTTEN, 1, NULL);
        vec_for_each (spot, &picture->facts.blind_spots)
            blind_spots_add(&model->forgotten_spots, spot->kind, spot->count, NULL);
        model->exited_sites -= picture->sites.count;
        worker_picture_release(picture);
    }
}

void model_observe(struct model *model, const struct observation *observation)
{
    model->now = observation->time;
    vec_for_each (reading, &observation->workers)
        observe_worker(model, reading);
    forget_excess(model);
    events_free(&model->events);
    events_add_all(&model->events, &observation->events);
    blind_spots_free(&model->observed_spots);
    blind_spots_add_all(&model->observed_spots, &observation->blind_spots);
}

static bool is_long_gone(const struct worker_picture *picture, double now)
{
    return picture->time < now - GROWTH_WINDOW_SECONDS && !was_killed(picture);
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

struct snapshot *model_snapshot(const struct model *model, bool is_final)
{
    struct snapshot *snapshot = must_calloc(1, sizeof(*snapshot));
    double now = model->now;

    *snapshot = (struct snapshot){model->wall_start, now - model->start, .is_final = is_final,
                                  .policy.mode = MODE_EXACT, .seconds_to_limit = INFINITY};
    hash_for_each (worker, model->live)
        vec_push(&snapshot->workers, worker_picture_retain(worker->picture));
    vec_for_each (picture, &model->exited)
        vec_push(&snapshot->workers, worker_picture_retain(*picture));
    if (snapshot->workers.count > 0)
        qsort_r(snapshot->workers.items, snapshot->workers.count, vec_item_size(&snapshot->workers),
                compare_by_growth, &now);
    blind_spots_add_all(&snapshot->blind_spots, &model->observed_spots);
    blind_spots_add_all(&snapshot->blind_spots, &model->forgotten_spots);
    events_add_all(&snapshot->events, &model->events);
    vec_for_each (event, &snapshot->events)
        event->time = MAX(event->time - model->start, 0);
    return snapshot;
}
