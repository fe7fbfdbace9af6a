#include "user/trace/tracer.h"

#include "bpf/sampling.h"
#include "user/base/clock.h"
#include "user/inject/gate_memory.h"
#include "user/trace/blocks.h"
#include "user/trace/bookkeeper.h"
#include "user/trace/follower.h"
#include "user/trace/jvm_watch.h"
#include "user/trace/memory_recorder.h"
#include "user/trace/naming.h"
#include "user/trace/pool_search.h"
#include "user/trace/recorder.h"
#include "user/trace/vitals.h"

#include <math.h>
#include <sys/param.h>
#include <sys/resource.h>

struct tracer {
    struct tracing_policy policy;
    struct registry registry;
    struct kernel kernel;
    struct modules *modules;
    struct follower *follower;
    struct bookkeeper *bookkeeper;
    struct recorder *recorder;
    struct memory_recorder *memory_recorder;
    struct pool_search pool_search;
    struct vitals vitals;
    uint32_t last_space_seen; /* at the look before */
};

/* The limits are what is kept exactly; the tables also have room in which to degrade. */
static struct ledger_capacity capacity_for(struct tracer_limits limits)
{
    return (struct ledger_capacity){
        .blocks = howmany(limits.blocks * CAPACITY_PARTS, EXACT_PARTS),
        .sites = howmany(limits.stacks * CAPACITY_PARTS, ALLOWANCE_SMALL_BLOCK),
    };
}

/* Each library and each link takes a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool start(struct tracer *tracer, struct ledger_capacity capacity, struct error *error)
{
    struct kernel_sizes sizes = {blocks_first_table_size(capacity.blocks), capacity.sites};

    raise_descriptor_limit();
    if (!kernel_load(&tracer->kernel, sizes, error))
        return false;
    tracer->kernel.worker_globals->paces_mappings = tracer->policy.mode != MODE_EXACT;
    tracer->kernel.worker_globals->gate_bytes = (uint32_t)gate_size();
    tracer->modules = modules_create(&tracer->kernel, &tracer->registry);
    if (modules_follow_codes(tracer->modules, error))
        tracer->bookkeeper = bookkeeper_create(&tracer->kernel, capacity, error);
    if (tracer->bookkeeper)
        tracer->recorder = recorder_create(&tracer->kernel, &tracer->registry, error);
    if (tracer->recorder)
        tracer->memory_recorder = memory_recorder_create(&tracer->kernel, tracer->modules, error);
    if (tracer->memory_recorder)
        tracer->follower = follower_create(&tracer->kernel, tracer->modules, tracer->policy, error);
    return tracer->follower;
}

struct tracer *tracer_create(struct tracer_limits limits, struct tracing_policy policy,
                             const pool_spec_list *pools, struct error *error)
{
    struct tracer *tracer = must_calloc(1, sizeof(*tracer));

    tracer->policy = policy;
    registry_init(&tracer->registry, pools);
    pool_search_init(&tracer->pool_search, &tracer->registry);
    if (start(tracer, capacity_for(limits), error))
        return tracer;
    tracer_destroy(tracer);
    return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
    if (!tracer)
        return;
    follower_destroy(tracer->follower);
    bookkeeper_destroy(tracer->bookkeeper);
    recorder_destroy(tracer->recorder);
    memory_recorder_destroy(tracer->memory_recorder);
    modules_destroy(tracer->modules);
    pool_search_free(&tracer->pool_search);
    vitals_free(&tracer->vitals);
    kernel_unload(&tracer->kernel);
    registry_free(&tracer->registry);
    free(tracer);
}

bool tracer_adopt_trees(struct tracer *tracer, const pid_list *roots)
{
    return follower_adopt_trees(tracer->follower, roots);
}

bool tracer_adopt_held(struct tracer *tracer, pid_t pid)
{
    return follower_adopt_held(tracer->follower, pid);
}

void tracer_release(struct tracer *tracer, pid_t pid)
{
    follower_release(tracer->follower, pid);
}

void tracer_graft_held(struct tracer *tracer, pid_t pid)
{
    follower_graft_held(tracer->follower, pid);
}

bool tracer_unhook(struct tracer *tracer, struct error *error)
{
    return follower_unhook(tracer->follower, error);
}

void tracer_settle(struct tracer *tracer)
{
    follower_catch_up(tracer->follower);
    modules_wait(tracer->modules);
}

size_t tracer_pending_tables(struct tracer *tracer)
{
    return modules_pending(tracer->modules);
}

void tracer_arm(struct tracer *tracer)
{
    follower_arm(tracer->follower);
}

struct tracing_policy tracer_policy(const struct tracer *tracer)
{
    return tracer->policy;
}

void tracer_wish(struct tracer *tracer, uint64_t worker, enum tracing_wish wish)
{
    follower_wish(tracer->follower, worker, wish);
}

int tracer_idle_doorbell(const struct tracer *tracer)
{
    return follower_idle_doorbell(tracer->follower);
}

static int compare_by_heap_space(const void *left, const void *right)
{
    const struct worker_reading *a = left;
    const struct worker_reading *b = right;

    return COMPARE(a->facts.heap_space, b->facts.heap_space);
}

/* A block that came or went while the totals were being read makes nonsense of the sum. */
static double total_age_of(const struct site_totals *totals, const struct worker_facts *facts,
                           double now)
{
    uint64_t now_ms = (uint64_t)(now * 1000);
    int64_t weighted = (int64_t)(now_ms * (uint64_t)totals->weight - totals->births);
    double age = (double)weighted / 1000 / WEIGHT_ONE;
    bool is_plausible =
        age >= 0 && age <= (now - facts->since + 1) * (double)totals->weight / WEIGHT_ONE;

    return is_plausible && tracing_is_continuous(&facts->tracing) ? age : 0;
}

static int64_t error_of(const struct site_totals *totals)
{
    return llround(sampling_error((double)totals->variance, totals->sampled_blocks) *
                   VARIANCE_UNIT_BYTES);
}

/* Small blocks that were all taken may have had others that were not. */
static bool is_estimated(const struct site_totals *totals, const struct tracing *tracing)
{
    bool is_all_large = totals->bytes / totals->blocks >= GATE_LARGE_BYTES;

    return totals->sampled_blocks > 0 ||
           (tracing->state == TRACING_SAMPLED ? !is_all_large : tracing->state != TRACING_EXACT);
}

static void deal_out_sites(struct tracer *tracer, const live_site_list *sites,
                           struct observation *observation)
{
    if (observation->workers.count == 0)
        return;
    vec_sort(&observation->workers, compare_by_heap_space);
    vec_for_each (site, sites) {
        struct worker_reading wanted = {.facts.heap_space = site->space};
        struct worker_reading *worker =
            bsearch(&wanted, observation->workers.items, observation->workers.count, sizeof(wanted),
                    compare_by_heap_space);
        if (!worker)
            continue;
        struct site_reading reading = {
            .stack = stack_retain(naming_name_stack(tracer->modules, site->stack)),
            .place = HEAP_PLACE,
            .estimated = is_estimated(&site->totals, &worker->facts.tracing),
            .error_bytes = error_of(&site->totals),
            .live_bytes = MAX(site->totals.bytes, 0),
            .live_count = MAX((site->totals.weight + WEIGHT_ONE / 2) / WEIGHT_ONE, 1),
            .total_age = total_age_of(&site->totals, &worker->facts, observation->time),
        };
        vec_push(&worker->sites, reading);
    }
}

static struct live_spaces live_spaces_of(const struct observation *observation, uint32_t horizon)
{
    struct live_spaces live = {.horizon = horizon};

    vec_for_each (worker, &observation->workers) {
        if (worker->facts.exit.reason != STILL_RUNNING)
            continue;
        vec_push(&live.spaces, worker->facts.space);
        vec_push(&live.spaces, worker->facts.heap_space);
    }
    live_spaces_sort(&live);
    return live;
}

void tracer_observe(struct tracer *tracer, struct observation *observation)
{
    live_site_list sites = {0};
    uint32_t horizon = tracer->last_space_seen;

    tracer->last_space_seen = tracer->kernel.worker_globals->last_space;
    *observation = (struct observation){0};
    /* Workers before sites, so that an exited worker's totals are its final ones. */
    follower_report(tracer->follower, observation);
    bookkeeper_read(tracer->bookkeeper, &sites);
    observation->time = clock_now();
    blind_spots_add(&observation->blind_spots, BLIND_TABLES_PENDING,
                    modules_pending(tracer->modules), NULL);
    vitals_fill(&tracer->vitals, observation);
    jvm_watch_fill(&tracer->kernel, observation);

    deal_out_sites(tracer, &sites, observation);
    struct live_spaces live = live_spaces_of(observation, horizon);
    recorder_report(tracer->recorder, tracer->modules, &live, observation);
    memory_recorder_report(tracer->memory_recorder, &live, observation);
    bookkeeper_finish_reading(tracer->bookkeeper, &sites, live);
    pool_search_report(&tracer->pool_search, tracer->modules, &observation->blind_spots);
    modules_trim(tracer->modules);
}
