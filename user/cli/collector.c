#include "user/cli/collector.h"

#include "user/base/clock.h"
#include "user/base/job_pool.h"
#include "user/base/thread.h"
#include "user/model/model.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

/* Trends, and the release of dead workers' resources, need looks whatever the refresh interval. */
static const double SHORTEST_LOOK_PERIOD = 0.2;
static const double LONGEST_LOOK_PERIOD = 0.8;
static const double MOST_TIME_LOOKING = 0.012;

/* Looks at even intervals would beat against a job's own rhythm, and make slow waves of it. */
static const double LOOK_JITTER = 0.5;

struct collector {
    struct tracer *tracer;
    struct keeper *keeper;
    struct model *model;
    double interval;
    pthread_t thread;
    int stop_doorbell;
    int news_doorbell;

    struct job_pool *scribe;  /* so that a slow disk holds up no look */
    struct snapshot *unsaved; /* the scribe's, while it has a job */
    bool has_looked_since_save;

    pthread_mutex_t lock;
    struct snapshot *newest;
    struct error trouble;
};

static void look(struct collector *collector)
{
    struct observation observation;

    collector->has_looked_since_save = job_pool_unfinished(collector->scribe) == 0;
    tracer_observe(collector->tracer, &observation);
    model_observe(collector->model, &observation);
    keeper_notice(collector->keeper, &observation);
    observation_free(&observation);
    vec_for_each (worker, model_wanted_workers(collector->model))
        tracer_wish(collector->tracer, *worker, WISH_WINDOW);
}

static void publish(struct collector *collector)
{
    struct snapshot *snapshot = model_snapshot(collector->model, false);

    LOCK_SCOPE(&collector->lock);
    snapshot_destroy(collector->newest);
    collector->newest = snapshot;
    doorbell_ring(collector->news_doorbell);
}

static bool save(struct collector *collector, struct error *error)
{
    struct snapshot *snapshot = model_snapshot(collector->model, false);
    bool is_saved = keeper_save(collector->keeper, snapshot, error);

    snapshot_destroy(snapshot);
    return is_saved;
}

static void write_files(void *argument)
{
    struct collector *collector = argument;
    struct keeper *keeper = collector->keeper;
    struct error trouble = {""};

    if (keeper_write(keeper, collector->unsaved, &trouble) && keeper_rescue_note(keeper))
        error_set(&trouble, "%s", keeper_rescue_note(keeper));
    snapshot_destroy(collector->unsaved);
    LOCK_SCOPE(&collector->lock);
    collector->trouble = trouble;
    doorbell_ring(collector->news_doorbell);
}

static void keep_files(struct collector *collector, bool is_refresh)
{
    if (!collector->has_looked_since_save || !keeper_is_due(collector->keeper, is_refresh))
        return;
    keeper_begin_save(collector->keeper);
    collector->unsaved = model_snapshot(collector->model, false);
    collector->has_looked_since_save = false;
    job_pool_submit(collector->scribe, write_files, collector);
}

static double pause_after(double look_cost)
{
    double period =
        fmin(fmax(look_cost / MOST_TIME_LOOKING, SHORTEST_LOOK_PERIOD), LONGEST_LOOK_PERIOD);

    return period * (1 + LOOK_JITTER * (drand48() - 0.5));
}

struct look_times {
    double next;
    double fresh_until; /* before this, a refresh shows the last look rather than pay for another */
};

static struct look_times look_and_plan(struct collector *collector)
{
    double spent = clock_spent();

    look(collector);
    double cost = clock_spent() - spent;
    double now = clock_now();

    return (struct look_times){now + pause_after(cost),
                               now + fmin(cost / MOST_TIME_LOOKING, collector->interval) / 2};
}

static void *collect(void *argument)
{
    struct collector *collector = argument;
    struct pollfd stop = {.fd = collector->stop_doorbell, .events = POLLIN};
    double next_refresh = clock_now() + collector->interval;
    struct look_times looks = {.next = clock_now() + SHORTEST_LOOK_PERIOD};

    while (poll(&stop, 1, clock_poll_timeout(fmin(looks.next, next_refresh))) <= 0) {
        if (clock_now() >= fmin(looks.next, looks.fresh_until))
            looks = look_and_plan(collector);
        bool is_refresh = clock_now() >= next_refresh;

        if (is_refresh)
            publish(collector);
        keep_files(collector, is_refresh);
        /* After a slow look, rest a while rather than catch up. */
        if (is_refresh)
            next_refresh =
                fmax(next_refresh + collector->interval, clock_now() + collector->interval / 2);
    }
    return NULL;
}

static void collector_destroy(struct collector *collector)
{
    job_pool_destroy(collector->scribe);
    snapshot_destroy(collector->newest);
    model_destroy(collector->model);
    close_pointee(&collector->stop_doorbell);
    close_pointee(&collector->news_doorbell);
    free(collector);
}

static bool begin(struct collector *collector, struct error *error)
{
    if (collector->stop_doorbell < 0 || collector->news_doorbell < 0)
        return error_set_exhausted(error, "collect", errno);
    look(collector);
    publish(collector);
    if (!save(collector, error))
        return false;
    return thread_start(&collector->thread, "mw-collect", collect, collector) ||
           error_set_exhausted(error, "collect", errno);
}

struct collector *collector_start(struct tracer *tracer, struct keeper *keeper, double interval,
                                  struct error *error)
{
    struct collector *collector = must_calloc(1, sizeof(*collector));

    *collector = (struct collector){
        .tracer = tracer,
        .keeper = keeper,
        .model = model_create(clock_now(), clock_wall(), tracer_policy(tracer)),
        .interval = interval,
        .stop_doorbell = doorbell_create(),
        .news_doorbell = doorbell_create(),
        .scribe = job_pool_create("mw-keep", 1),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (begin(collector, error))
        return collector;
    collector_destroy(collector);
    return NULL;
}

int collector_doorbell(const struct collector *collector)
{
    return collector->news_doorbell;
}

struct snapshot *collector_take(struct collector *collector, struct error *trouble)
{
    LOCK_SCOPE(&collector->lock);
    struct snapshot *snapshot = collector->newest;

    doorbell_clear(collector->news_doorbell);
    collector->newest = NULL;
    *trouble = collector->trouble;
    return snapshot;
}

struct snapshot *collector_finish(struct collector *collector)
{
    doorbell_ring(collector->stop_doorbell);
    pthread_join(collector->thread, NULL);
    look(collector);

    struct snapshot *final = model_snapshot(collector->model, true);
    collector_destroy(collector);
    return final;
}
