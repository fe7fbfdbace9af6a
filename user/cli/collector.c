#include "user/cli/collector.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/model/model.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

/* Rates, and the release of dead workers' resources, need looks whatever the refresh interval. */
static const double LONGEST_LOOK_PERIOD = 1;

/* A large report is rewritten less often, so that writing takes at most this share of the time. */
static const double MOST_TIME_WRITING = 0.1;

struct collector {
    struct tracer *tracer;
    struct report_file *report;
    struct model *model;
    double look_period;
    double looks_per_refresh;
    double next_write;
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

static bool write_report(struct collector *collector, struct error *error)
{
    struct snapshot *snapshot = model_snapshot(collector->model, false);
    double start = clock_now();
    bool written = report_file_write(collector->report, snapshot, error);

    collector->next_write = start + (clock_now() - start) / MOST_TIME_WRITING;
    snapshot_destroy(snapshot);
    return written;
}

static void keep_report(struct collector *collector)
{
    struct error trouble = {""};

    if (!collector->report || clock_now() < collector->next_write)
        return;
    write_report(collector, &trouble);
    LOCK_SCOPE(&collector->lock);
    collector->trouble = trouble;
}

static void *collect(void *argument)
{
    struct collector *collector = argument;
    struct pollfd stop = {.fd = collector->stop_doorbell, .events = POLLIN};
    double next_look = clock_now() + collector->look_period;

    for (uint64_t looks = 1; poll(&stop, 1, clock_poll_timeout(next_look)) <= 0; looks++) {
        look(collector);
        if (fmod((double)looks, collector->looks_per_refresh) == 0) {
            publish(collector);
            keep_report(collector);
        }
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
    if (collector->report && !write_report(collector, error))
        return false;
    return thread_start(&collector->thread, "mw-collect", collect, collector) ||
           error_set_exhausted(error, "collect", errno);
}

struct collector *collector_start(struct tracer *tracer, struct report_file *report,
                                  double interval, struct error *error)
{
    struct collector *collector = must_calloc(1, sizeof(*collector));
    double looks_per_refresh = ceil(interval / LONGEST_LOOK_PERIOD);

    *collector = (struct collector){
        .tracer = tracer,
        .report = report,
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
