#include "user/cli/collector.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/model/model.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

/* Rates, and the release of dead workers' resources, need looks whatever the refresh interval. */
static const double LONGEST_LOOK_PERIOD = 1;

struct collector {
    struct tracer *tracer;
    struct keeper *keeper;
    struct model *model;
    double look_period;
    double looks_per_refresh;
    pthread_t thread;
    int stop_doorbell;
    int news_doorbell;

    pthread_mutex_t lock;
    struct snapshot *newest;
    struct error trouble;
};

static void look(struct collector *collector)
{
    struct observation observation;

    tracer_observe(collector->tracer, &observation);
    model_observe(collector->model, &observation);
    keeper_notice(collector->keeper, &observation);
    observation_free(&observation);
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

static void keep_files(struct collector *collector)
{
    struct error trouble = {""};

    if (save(collector, &trouble) && keeper_rescue_note(collector->keeper))
        error_set(&trouble, "%s", keeper_rescue_note(collector->keeper));
    LOCK_SCOPE(&collector->lock);
    collector->trouble = trouble;
    doorbell_ring(collector->news_doorbell);
}

static void *collect(void *argument)
{
    struct collector *collector = argument;
    struct pollfd stop = {.fd = collector->stop_doorbell, .events = POLLIN};
    double next_look = clock_now() + collector->look_period;

    for (uint64_t looks = 1; poll(&stop, 1, clock_poll_timeout(next_look)) <= 0; looks++) {
        bool is_refresh = fmod((double)looks, collector->looks_per_refresh) == 0;

        look(collector);
        if (is_refresh)
            publish(collector);
        if (keeper_is_due(collector->keeper, is_refresh))
            keep_files(collector);
        /* After a slow look, rest a while rather than catch up. */
        next_look =
            fmax(next_look + collector->look_period, clock_now() + collector->look_period / 2);
    }
    return NULL;
}

static void collector_destroy(struct collector *collector)
{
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
    double looks_per_refresh = ceil(interval / LONGEST_LOOK_PERIOD);

    *collector = (struct collector){
        .tracer = tracer,
        .keeper = keeper,
        .model = model_create(clock_now(), clock_wall()),
        .look_period = interval / looks_per_refresh,
        .looks_per_refresh = looks_per_refresh,
        .stop_doorbell = doorbell_create(),
        .news_doorbell = doorbell_create(),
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
