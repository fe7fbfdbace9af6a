#include "user/model/merge.h"

#include "user/model/curve_sum.h"
#include "user/model/merge_findings.h"
#include "user/model/merge_roles.h"
#include "user/model/stack_identity.h"

#include <sys/param.h>

/* What changes when a part moves into the whole. */
struct move {
    double delay;
    uint32_t first_host;
};

static void delay_curve(curve *points, double delay)
{
    vec_for_each (point, points)
        point->time += delay;
}

/* The keys that the reader gave hold within one file only. */
static void rekey(struct stack *stack)
{
    static const uint64_t REKEYED = (uint64_t)1 << 63;

    if (stack && !(stack->key & REKEYED))
        stack->key = stack_exact_key(stack) | REKEYED;
}

static void move_worker(struct worker_picture *worker, struct move move)
{
    worker->host += move.first_host;
    worker->time += move.delay;
    worker->facts.since += move.delay;
    if (worker->facts.tracing.window_time > 0)
        worker->facts.tracing.window_time += move.delay;
    delay_curve(&worker->history, move.delay);
    vec_for_each (trend, &worker->pool_trends) {
        delay_curve(&trend->held, move.delay);
        delay_curve(&trend->in_use, move.delay);
    }
    vec_for_each (site, &worker->sites)
        rekey(site->stack);
}

static void move_contents(struct snapshot *part, struct move move)
{
    delay_curve(&part->history, move.delay);
    vec_for_each (worker, &part->workers)
        move_worker(*worker, move);
    vec_for_each (role, &part->roles)
        delay_curve(&role->history, move.delay);
    vec_for_each (finding, &part->findings) {
        finding->host += move.first_host;
        delay_curve(&finding->history, move.delay);
        rekey(finding->stack);
    }
    vec_for_each (event, &part->events) {
        event->host += move.first_host;
        event->time += move.delay;
        rekey(event->stack);
    }
}

/* A fleet is healthy only if every part is known to be. */
static enum verdict graver_verdict(enum verdict a, enum verdict b)
{
    static const int GRAVITY[VERDICTS] = {[VERDICT_HEALTHY] = 0,
                                          [VERDICT_TOO_EARLY] = 1,
                                          [VERDICT_LOOKING] = 2,
                                          [VERDICT_GROWING] = 3};

    return GRAVITY[a] > GRAVITY[b] ? a : b;
}

static int64_t room_under(struct memory_limit limit)
{
    return limit.kind == LIMIT_UNKNOWN ? INT64_MAX : limit.bytes - limit.used_bytes;
}

static void add_totals(struct snapshot *whole, const struct snapshot *part, double delay)
{
    whole->duration = MAX(whole->duration, delay + part->duration);
    whole->is_final &= part->is_final;
    whole->verdict = graver_verdict(whole->verdict, part->verdict);
    whole->memory_bytes += part->memory_bytes;
    whole->memory_bytes_per_second += part->memory_bytes_per_second;
    whole->seconds_to_limit = MIN(whole->seconds_to_limit, part->seconds_to_limit);
    if (room_under(part->limit) < room_under(whole->limit))
        whole->limit = part->limit;
    blind_spots_add_all(&whole->blind_spots, &part->blind_spots);
}

#define TAKE_ALL(to, from)           \
    do {                             \
        vec_for_each (item_, (from)) \
            vec_push((to), *item_);  \
        vec_free(from);              \
    } while (0)

static void absorb(struct snapshot *whole, struct snapshot *part, struct role_merger *roles)
{
    double delay = part->started_at - whole->started_at;

    if (part->hosts.count == 0)
        vec_push(&part->hosts, (struct host){0});
    move_contents(part, (struct move){delay, (uint32_t)whole->hosts.count});
    add_totals(whole, part, delay);
    role_merger_add(roles, part);
    TAKE_ALL(&whole->hosts, &part->hosts);
    TAKE_ALL(&whole->workers, &part->workers);
    TAKE_ALL(&whole->findings, &part->findings);
    TAKE_ALL(&whole->events, &part->events);
    TAKE_ALL(&whole->pool_names, &part->pool_names);
}

static int compare_workers(const void *left, const void *right)
{
    const struct worker_picture *a = *(struct worker_picture *const *)left;
    const struct worker_picture *b = *(struct worker_picture *const *)right;

    return COMPARE(b->facts.exit.reason == KILLED_BY_OOM, a->facts.exit.reason == KILLED_BY_OOM)
               ?: COMPARE(b->growth_bytes, a->growth_bytes)
                      ?: COMPARE(a->facts.id, b->facts.id);
}

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;

    return COMPARE(a->time, b->time) ?: COMPARE(a->host, b->host);
}

static struct snapshot *start_whole(const snapshot_list *parts)
{
    struct snapshot *whole = must_calloc(1, sizeof(*whole));

    *whole = (struct snapshot){.started_at = INFINITY,
                               .is_final = true,
                               .policy = parts->items[0]->policy,
                               .verdict = VERDICT_HEALTHY,
                               .seconds_to_limit = INFINITY};
    vec_for_each (part, parts)
        whole->started_at = MIN(whole->started_at, (*part)->started_at);
    return whole;
}

static struct snapshot *merge_many(const snapshot_list *parts)
{
    struct snapshot *whole = start_whole(parts);
    struct role_merger roles = {0};
    VEC(curve) histories = {0};

    vec_for_each (part, parts) {
        absorb(whole, *part, &roles);
        vec_push(&histories, (*part)->history);
    }
    whole->history = curve_sum(histories.items, histories.count);
    vec_free(&histories);
    role_merger_finish(&roles, whole);
    for (size_t i = 0; i < whole->workers.count; i++)
        whole->workers.items[i]->facts.id = i + 1;
    vec_sort(&whole->workers, compare_workers);
    vec_sort(&whole->events, compare_events);
    rank_merged_findings(whole);
    return whole;
}

struct snapshot *snapshots_merge(snapshot_list *parts)
{
    struct snapshot *whole = parts->count == 1 ? parts->items[--parts->count] : merge_many(parts);

    snapshots_destroy(parts);
    return whole;
}

void snapshots_destroy(snapshot_list *snapshots)
{
    vec_for_each (snapshot, snapshots)
        snapshot_destroy(*snapshot);
    vec_free(snapshots);
}
