#include "user/trace/recorder.h"

#include "user/base/thread.h"
#include "user/ledger/pool_book.h"
#include "user/ledger/pool_summary.h"
#include "user/trace/naming.h"
#include "user/trace/ring_thread.h"

#include <bpf/libbpf.h>
#include <errno.h>

struct recorder {
    struct ring_thread thread;
    pthread_mutex_t lock;
    struct ring_buffer *records;
    struct call_ledger ledger;
};

/* Naming is slow, so it is done without the lock. This says which stack goes where. */
struct unnamed {
    struct raw_stack *raw;
    struct worker_reading *worker; /* NULL for an event */
    size_t index;
};

typedef VEC(struct unnamed) unnamed_list;

static int on_record(void *context, void *data, size_t size)
{
    struct recorder *recorder = context;
    const struct call_record *record = data;

    if (size >= sizeof(*record))
        call_ledger_enter(&recorder->ledger, record,
                          record->flags & RECORD_HAS_STACK ? (const void *)(record + 1) : NULL);
    return 0;
}

static bool drain(void *argument)
{
    struct recorder *recorder = argument;

    LOCK_SCOPE(&recorder->lock);
    ring_buffer__consume(recorder->records);
    return false;
}

static bool publish_recipes(const struct kernel *kernel, const struct registry *registry)
{
    bool published = true;

    for (uint32_t number = 0; published && number < registry->calls.count; number++)
        published =
            kernel_map_put(kernel->maps.recipes, &number, &registry->calls.items[number].recipe);
    return published;
}

struct recorder *recorder_create(const struct kernel *kernel, const struct registry *registry,
                                 struct error *error)
{
    struct recorder *recorder = must_calloc(1, sizeof(*recorder));

    pthread_mutex_init(&recorder->lock, NULL);
    call_ledger_init(&recorder->ledger, registry);
    recorder->records = ring_buffer__new(kernel->maps.call_records, on_record, recorder, NULL);
    if (recorder->records && publish_recipes(kernel, registry) &&
        ring_thread_start(&recorder->thread, "mw-calls", kernel->maps.call_records, drain,
                          recorder))
        return recorder;
    error_set_exhausted(error, "record CUDA and pool calls", errno);
    recorder_destroy(recorder);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    ring_thread_stop(&recorder->thread);
    ring_buffer__free(recorder->records);
    call_ledger_free(&recorder->ledger);
    free(recorder);
}

/* A pool that names no device is on the host if it uses the heap, or if there is no CUDA. */
static void settle_device(int *device, const char *pool, const struct worker_reading *worker,
                          const struct books *books)
{
    if (*device == DEVICE_UNKNOWN && worker &&
        (!worker->facts.has_cuda || (books && pool_summary_is_on_heap(books, pool))))
        *device = DEVICE_HOST;
}

static void read_books(const struct books *books, double now, struct worker_reading *worker,
                       unnamed_list *unnamed)
{
    hash_for_each (tally, books->tallies.table) {
        struct site_reading site = {
            .place = tally->key.place, .live_bytes = tally->bytes, .live_count = tally->count};

        if (site.place.pool)
            settle_device(&site.place.device, site.place.pool, worker, books);
        vec_push(unnamed,
                 (struct unnamed){raw_stack_retain(tally->key.stack), worker, worker->sites.count});
        vec_push(&worker->sites, site);
    }
    pool_summary_add_all(books, now, &worker->pools);
    vec_for_each (pool, &worker->pools) {
        settle_device(&pool->device, pool->name, worker, books);
        /* Without the heap's probes, a buffer can go back to malloc unseen. */
        if (pool->device == DEVICE_HOST && !worker_sees_every_free(&worker->facts))
            pool->estimated_bytes = pool->held_bytes - pool->in_use.bytes;
    }
    worker->facts.unknown_cuda_frees = books->unknown_cuda_frees;
    blind_spots_add(&worker->facts.blind_spots, BLIND_UNKNOWN_FREES, books->unknown_cuda_frees,
                    NULL);
    pool_summary_add_doubts(books, &worker->facts.blind_spots);
    blind_spots_add_all(&worker->facts.blind_spots, &books->blind_spots);
}

static const struct worker_reading *worker_with_pid(const struct observation *observation,
                                                    pid_t pid)
{
    vec_for_each (worker, &observation->workers) {
        if (worker->facts.pid == pid)
            return worker;
    }
    return NULL;
}

static void read_events(struct event_log *log, struct observation *observation,
                        unnamed_list *unnamed)
{
    vec_for_each (logged, &log->events) {
        struct event event = logged->event;

        if (event.place.pool)
            settle_device(&event.place.device, event.place.pool,
                          worker_with_pid(observation, event.pid), NULL);
        if (logged->stack)
            vec_push(unnamed, (struct unnamed){raw_stack_retain(logged->stack), NULL,
                                               observation->events.count});
        vec_push(&observation->events, event);
    }
    blind_spots_add(&observation->blind_spots, BLIND_EVENTS_FORGOTTEN, log->dropped, NULL);
}

static void read_ledger(struct recorder *recorder, struct observation *observation,
                        unnamed_list *unnamed)
{
    LOCK_SCOPE(&recorder->lock);
    ring_buffer__consume(recorder->records);
    vec_for_each (worker, &observation->workers) {
        struct books *books = call_ledger_books(&recorder->ledger, worker->facts.space);

        /* Their frees go unseen, so all that was known of them is void. */
        if (books && worker->facts.tracing.pools_are_paused)
            pools_free(books);
        if (books)
            read_books(books, observation->time, worker, unnamed);
    }
    read_events(&recorder->ledger.log, observation, unnamed);
}

static void tidy_ledger(struct recorder *recorder, const struct live_spaces *live,
                        unnamed_list *unnamed)
{
    LOCK_SCOPE(&recorder->lock);
    vec_for_each (item, unnamed)
        raw_stacks_release(&recorder->ledger.stacks, item->raw);
    hash_for_each (books, recorder->ledger.books) {
        if (space_is_gone(live, books->space))
            call_ledger_drop(&recorder->ledger, books);
    }
}

void recorder_report(struct recorder *recorder, struct modules *modules,
                     const struct live_spaces *live, struct observation *observation)
{
    unnamed_list unnamed = {0};

    read_ledger(recorder, observation, &unnamed);
    vec_for_each (item, &unnamed) {
        struct stack **place = item->worker ? &item->worker->sites.items[item->index].stack
                                            : &observation->events.items[item->index].stack;
        *place = stack_retain(naming_name_stack(modules, item->raw));
    }
    tidy_ledger(recorder, live, &unnamed);
    vec_free(&unnamed);
}
