#include "user/export/metrics.h"

#include "user/export/metric_set.h"
#include "user/model/describe.h"
#include "user/model/profile.h"

#include <string.h>

enum {
    WATCHING,
    UPDATED,
    MEMORY,
    GROWTH,
    LIMIT,
    LIMIT_USED,
    LIMIT_ETA,
    OOM_KILL,
    WORKERS,
    ROLE_MEMORY,
    ROLE_GROWTH,
    LIVE,
    POOL_IN_USE,
    POOL_HELD,
    FINDINGS,
    FINDING_GROWTH,
    OVERHEAD,
    BLIND_SPOTS,
    METRIC_COUNT,
};

static const struct metric METRICS[METRIC_COUNT] = {
    [WATCHING] = {"watching", .help = "1 while memwatch watches, and 0 once it has finished."},
    [UPDATED] = {"last_update_timestamp_seconds", .help = "When these figures were taken."},
    [MEMORY] = {"memory_bytes", .help = "Host memory of all workers, shared pages counted once."},
    [GROWTH] = {"memory_growth_bytes_per_second", .help = "How fast that grows."},
    [LIMIT] = {"limit_bytes", .help = "The memory limit with the least room."},
    [LIMIT_USED] = {"limit_used_bytes", .help = "What is used of it, by anything."},
    [LIMIT_ETA] = {"limit_eta_seconds", .help = "How long until growth reaches a limit."},
    [OOM_KILL] = {"last_oom_kill_timestamp_seconds", "When the OOM killer last ended a worker.",
                  .takes_largest = true},
    [WORKERS] = {"workers", .help = "Running workers."},
    [ROLE_MEMORY] = {"role_memory_bytes", .help = "Host memory of a role's workers."},
    [ROLE_GROWTH] = {"role_growth_bytes_per_second", .help = "How fast that grows."},
    [LIVE] = {"live_bytes", .help = "Traced memory that is live now."},
    [POOL_IN_USE] = {"pool_in_use_bytes", .help = "What a pool has handed out."},
    [POOL_HELD] = {"pool_held_bytes", .help = "What a pool holds, in use and idle."},
    [FINDINGS] = {"findings", .help = "Findings whose workers, or their successors, still run."},
    [FINDING_GROWTH] = {"finding_growth_bytes_per_second", .help = "How fast those grow."},
    [OVERHEAD] = {"overhead_ratio", "The largest share of a worker's time that probes take.",
                  .takes_largest = true},
    [BLIND_SPOTS] = {"blind_spot", .help = "1 for each kind of thing that memwatch could not see."},
};

static const char OTHER[] = "other";

struct tally {
    struct metric_set set;
    VEC(const struct role *) roles; /* those that get a label of their own */
    VEC(const char *) pools;
};

#define ADD(tally, metric, value, ...) \
    metric_add(&(tally)->set, &METRICS[metric], (double)(value), ##__VA_ARGS__, NULL)

/* The oldest that run, so that a role keeps its label from one scrape to the next. */
static int compare_roles(const void *left, const void *right)
{
    const struct role *a = *(const struct role *const *)left;
    const struct role *b = *(const struct role *const *)right;

    return COMPARE(b->running > 0, a->running > 0) ?: COMPARE(a->id, b->id);
}

static void choose_roles(struct tally *tally, const struct snapshot *snapshot)
{
    vec_for_each (role, &snapshot->roles)
        vec_push(&tally->roles, role);
    vec_sort(&tally->roles, compare_roles);
    if (tally->roles.count > MOST_METRIC_ROLES)
        tally->roles.count = MOST_METRIC_ROLES;
}

static const char *role_label(const struct tally *tally, uint32_t id)
{
    vec_for_each (role, &tally->roles) {
        if ((*role)->id == id)
            return short_command((*role)->name);
    }
    return OTHER;
}

static const char *pool_label(struct tally *tally, const char *name)
{
    vec_for_each (known, &tally->pools) {
        if (strcmp(*known, name) == 0)
            return name;
    }
    if (tally->pools.count == MOST_METRIC_POOLS)
        return OTHER;
    vec_push(&tally->pools, name);
    return name;
}

static void add_totals(struct tally *tally, const struct snapshot *snapshot)
{
    const char *kind = limit_kind_name(snapshot->limit.kind);

    ADD(tally, WATCHING, !snapshot->is_final);
    ADD(tally, UPDATED, floor(snapshot->started_at + snapshot->duration));
    ADD(tally, MEMORY, snapshot->memory_bytes);
    ADD(tally, GROWTH, snapshot->memory_bytes_per_second);
    if (snapshot->limit.kind != LIMIT_UNKNOWN) {
        ADD(tally, LIMIT, snapshot->limit.bytes, "kind", kind);
        ADD(tally, LIMIT_USED, snapshot->limit.used_bytes, "kind", kind);
    }
    if (isfinite(snapshot->seconds_to_limit))
        ADD(tally, LIMIT_ETA, round(snapshot->seconds_to_limit));
}

/* A heap that is not traced now has no series, since 0 or a past window's figure would mislead. */
static void add_domains(struct tally *tally, const struct worker_picture *worker, const char *role)
{
    const struct tracing *tracing = &worker->facts.tracing;
    int64_t bytes[DOMAINS] = {0};

    vec_for_each (site, &worker->sites)
        bytes[site->place.domain] += site_bytes_in_use(site);
    for (enum domain domain = 0; domain_adds_up(domain); domain++) {
        if (domain == DOMAIN_HEAP ? tracing_is_continuous(tracing) : bytes[domain] != 0)
            ADD(tally, LIVE, bytes[domain], "role", role, "domain", domain_name(domain));
    }
}

static void add_worker(struct tally *tally, const struct worker_picture *worker, double started_at)
{
    const char *role = role_label(tally, worker->role);

    if (worker->facts.exit.reason == KILLED_BY_OOM)
        ADD(tally, OOM_KILL, floor(started_at + worker->time), "role", role);
    if (worker->facts.exit.reason != STILL_RUNNING)
        return;
    ADD(tally, OVERHEAD, round(worker->facts.tracing.overhead * 1e4) / 1e4, "role", role);
    add_domains(tally, worker, role);
    vec_for_each (pool, &worker->pools) {
        const char *name = pool_label(tally, pool->name);
        struct short_text device = device_name(pool->device);

        ADD(tally, POOL_IN_USE, pool->in_use.bytes, "role", role, "pool", name, "device",
            device.text);
        ADD(tally, POOL_HELD, pool->held_bytes, "role", role, "pool", name, "device", device.text);
    }
}

static void add_role(struct tally *tally, const struct role *role)
{
    const char *name = role_label(tally, role->id);

    ADD(tally, WORKERS, role->running, "role", name);
    ADD(tally, ROLE_MEMORY, role->memory_bytes, "role", name);
    ADD(tally, ROLE_GROWTH, role->memory_bytes_per_second, "role", name);
}

static void add_finding(struct tally *tally, const struct finding *finding)
{
    const char *role = role_label(tally, finding->role);
    const char *kind = finding_kind_name(finding->kind);

    if (finding->is_over)
        return;
    ADD(tally, FINDINGS, 1, "role", role, "kind", kind);
    ADD(tally, FINDING_GROWTH, finding->bytes_per_second, "role", role, "kind", kind);
}

void metrics_write(const struct snapshot *snapshot, const char *watch, FILE *out)
{
    blind_spot_list spots = describe_blind_spots(snapshot);
    struct tally tally = {0};

    choose_roles(&tally, snapshot);
    add_totals(&tally, snapshot);
    vec_for_each (role, &snapshot->roles)
        add_role(&tally, role);
    vec_for_each (worker, &snapshot->workers)
        add_worker(&tally, *worker, snapshot->started_at);
    vec_for_each (finding, &snapshot->findings)
        add_finding(&tally, finding);
    vec_for_each (spot, &spots)
        ADD(&tally, BLIND_SPOTS, 1, "kind", blind_kind_name(spot->kind), "grave",
            blind_kind_is_grave(spot->kind) ? "true" : "false");
    metric_set_write(&tally.set, METRICS, METRIC_COUNT, watch, out);
    blind_spots_free(&spots);
    vec_free(&tally.roles);
    vec_free(&tally.pools);
}
