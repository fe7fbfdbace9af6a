#include "user/trace/vitals.h"

#include "user/base/clock.h"
#include "user/base/hash.h"
#include "user/proc/footprint.h"
#include "user/proc/memory_limit.h"
#include "user/proc/process.h"
#include "user/proc/segments.h"

#include <math.h>
#include <sys/param.h>

/* Slow readings hold up a worker's own mmap calls, and all of them together cost memwatch. */
static const double MOST_OF_WORKERS_TIME = 0.004;
static const double MOST_OF_OWN_TIME = 0.005;

/* A walk of this much takes tens of milliseconds, which is stall enough. */
static const uint64_t LARGEST_WALKED_BYTES = 2ULL << 30;

static const double NEWBORN_SECONDS = 0.04;
static const double CGROUP_SECONDS = 2;

struct vitals_entry {
    uint64_t worker;
    uint32_t space;
    char *command;
    char *cgroup;
    uint64_t rss_bytes;
    uint64_t private_bytes;
    struct footprint footprint;
    segment_list segments;
    struct memory_limit limit;
    struct memory_limit device_limit;
    int64_t driver_bytes;
    double next_walk, next_search, next_cgroup;
    UT_hash_handle hh;
};

/* What one look reads once for all workers. */
struct round {
    double share; /* of the time, for each kind of slow reading of each worker */
    bool searches_holders;
    double holders_seconds, slowest_holders_seconds;
    struct memory_limit host;
    VEC(const struct vitals_entry *) with_new_cgroup;
    gpu_use_list gpu_uses;
};

static void entry_destroy(struct vitals_entry *entry)
{
    vec_free(&entry->segments);
    free(entry->command);
    free(entry->cgroup);
    free(entry);
}

static void entry_remove(struct vitals *vitals, struct vitals_entry *entry)
{
    vitals->segments_have_changed |= entry->segments.count > 0;
    hash_remove(vitals->entries, entry);
    entry_destroy(entry);
}

static struct vitals_entry *entry_for(struct vitals *vitals, const struct worker_facts *facts)
{
    struct vitals_entry *entry = hash_find(vitals->entries, facts->id);

    if (entry && entry->space == facts->space)
        return entry;
    if (entry)
        entry_remove(vitals, entry);
    entry = must_calloc(1, sizeof(*entry));
    *entry = (struct vitals_entry){.worker = facts->id, .space = facts->space};
    hash_add(vitals->entries, worker, entry);
    return entry;
}

/* By processor time, or a busy machine would make each reading look slow. */
static double next_turn(const struct round *round, double spent_before)
{
    return clock_now() + (clock_spent() - spent_before) / round->share;
}

static void read_sharing(struct vitals_entry *entry, pid_t thread, const struct round *round)
{
    double spent = clock_spent();
    bool is_large = entry->rss_bytes > LARGEST_WALKED_BYTES;

    if (!(is_large ? footprint_sample : footprint_walk)(thread, &entry->private_bytes,
                                                        &entry->footprint))
        return;
    entry->footprint.inherited_is_stale = false;
    entry->next_walk = next_turn(round, spent);
}

/* Holders are searched in one look, or a segment would count for whichever was searched last. */
static bool is_search_due(const struct vitals_entry *entry, const struct round *round)
{
    return entry->segments.count > 0 ? round->searches_holders : clock_now() >= entry->next_search;
}

static void pace_holders(struct vitals *vitals, const struct round *round)
{
    if (round->searches_holders)
        vitals->next_search_of_holders =
            clock_now() + fmax(round->holders_seconds / MOST_OF_OWN_TIME,
                               round->slowest_holders_seconds / MOST_OF_WORKERS_TIME);
}

static void read_segments(struct vitals *vitals, struct vitals_entry *entry, pid_t thread,
                          struct round *round)
{
    double spent = clock_spent();
    segment_list segments = {0};

    if (!segments_read(thread, &segments)) {
        vec_free(&segments);
        return;
    }
    vitals->segments_have_changed |= segments.count > 0 || entry->segments.count > 0;
    vec_free(&entry->segments);
    entry->segments = segments;
    entry->footprint.segments_are_stale = false;
    entry->next_search = next_turn(round, spent);
    if (segments.count > 0) {
        double seconds = clock_spent() - spent;

        round->holders_seconds += seconds;
        round->slowest_holders_seconds = fmax(round->slowest_holders_seconds, seconds);
    }
}

static void read_limit(struct vitals_entry *entry, pid_t thread, struct round *round)
{
    if (clock_now() >= entry->next_cgroup) {
        free(entry->cgroup);
        entry->cgroup = memory_limit_find_cgroup(thread);
        entry->next_cgroup = clock_now() + CGROUP_SECONDS;
    }
    entry->limit = round->host;
    if (!entry->cgroup)
        return;
    vec_for_each (other, &round->with_new_cgroup) {
        if (strcmp((*other)->cgroup, entry->cgroup) == 0) {
            entry->limit = (*other)->limit;
            return;
        }
    }
    memory_limit_tighten(&entry->limit, entry->cgroup);
    vec_push(&round->with_new_cgroup, entry);
}

static void read_process(struct vitals *vitals, struct vitals_entry *entry, pid_t pid,
                         struct round *round)
{
    pid_t thread = process_find_live_thread(pid);
    if (thread == 0 || !footprint_read_counters(thread, &entry->rss_bytes, &entry->footprint))
        return;

    char *command = process_read_command(thread);
    if (command) {
        free(entry->command);
        entry->command = command;
    }
    if (clock_now() >= entry->next_walk)
        read_sharing(entry, thread, round);
    if (is_search_due(entry, round))
        read_segments(vitals, entry, thread, round);
    read_limit(entry, thread, round);
}

static void read_gpus(struct vitals_entry *entry, pid_t pid, const gpu_use_list *uses)
{
    uint64_t most = 0;

    entry->driver_bytes = 0;
    vec_for_each (use, uses) {
        if (use->pid != pid)
            continue;
        entry->driver_bytes += (int64_t)use->bytes;
        if (use->bytes >= most)
            entry->device_limit = use->device;
        most = MAX(most, use->bytes);
    }
}

struct claim {
    struct segment segment;
    struct vitals_entry *holder;
};

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;

    if (a->segment.device != b->segment.device)
        return COMPARE(a->segment.device, b->segment.device);
    return a->segment.inode != b->segment.inode ? COMPARE(a->segment.inode, b->segment.inode)
                                                : COMPARE(a->holder->worker, b->holder->worker);
}

/* Each segment counts once, for the oldest worker that holds it. */
static void charge_segments(struct vitals *vitals)
{
    VEC(struct claim) claims = {0};

    hash_for_each (entry, vitals->entries) {
        entry->footprint.segments = 0;
        vec_for_each (segment, &entry->segments)
            vec_push(&claims, (struct claim){*segment, entry});
    }
    vec_sort(&claims, compare_claims);
    vec_for_each (claim, &claims) {
        if (claim == claims.items || claim[-1].segment.inode != claim->segment.inode ||
            claim[-1].segment.device != claim->segment.device)
            claim->holder->footprint.segments += claim->segment.bytes;
    }
    vec_free(&claims);
    vitals->segments_have_changed = false;
}

/* Caught while it is being loaded, a short-lived worker would keep a meaningless size for good. */
static bool is_newborn(const struct worker_facts *facts)
{
    return facts->seen_from_start && clock_now() - facts->since < NEWBORN_SECONDS;
}

/* NVML is slow to start, and wakes every GPU, so it is left alone until a worker uses CUDA. */
static void list_gpu_uses(struct vitals *vitals, const struct observation *observation,
                          gpu_use_list *uses)
{
    bool is_needed = false;

    vec_for_each (worker, &observation->workers)
        is_needed |= worker->facts.has_cuda && worker->facts.exit.reason == STILL_RUNNING;
    if (is_needed)
        nvml_list_uses(&vitals->nvml, uses);
}

static void copy_out(const struct vitals_entry *entry, struct worker_facts *facts)
{
    facts->driver_bytes = entry->driver_bytes;
    facts->rss_bytes = entry->rss_bytes;
    facts->private_bytes = MIN(entry->private_bytes, entry->rss_bytes);
    facts->footprint = entry->footprint;
    facts->limit = entry->limit;
    facts->device_limit = entry->device_limit;
    if (entry->command) {
        free(facts->command);
        facts->command = must_strdup(entry->command);
    }
}

static int compare_youngest_first(const void *left, const void *right)
{
    const struct worker_facts *const *a = left;
    const struct worker_facts *const *b = right;

    return COMPARE((*b)->id, (*a)->id);
}

/* The oldest last, so that by then it has the segments that the others were seen to send. */
static void read_workers(struct vitals *vitals, const struct observation *observation,
                         struct round *round)
{
    VEC(const struct worker_facts *) queue = {0};

    vec_for_each (worker, &observation->workers)
        vec_push(&queue, &worker->facts);
    vec_sort(&queue, compare_youngest_first);
    vec_for_each (next, &queue) {
        const struct worker_facts *facts = *next;
        struct vitals_entry *entry = entry_for(vitals, facts);

        entry->footprint.inherited_is_stale = entry->footprint.segments_are_stale = true;
        if (facts->exit.reason == STILL_RUNNING && !is_newborn(facts))
            read_process(vitals, entry, facts->pid, round);
        if (facts->exit.reason == STILL_RUNNING && facts->has_cuda)
            read_gpus(entry, facts->pid, &round->gpu_uses);
    }
    vec_free(&queue);
}

void vitals_fill(struct vitals *vitals, struct observation *observation)
{
    struct round round = {
        .share = fmin(MOST_OF_WORKERS_TIME, MOST_OF_OWN_TIME / (double)observation->workers.count),
        .searches_holders = clock_now() >= vitals->next_search_of_holders,
        .host = memory_limit_of_host(),
    };

    list_gpu_uses(vitals, observation, &round.gpu_uses);
    read_workers(vitals, observation, &round);
    pace_holders(vitals, &round);
    if (vitals->segments_have_changed)
        charge_segments(vitals);
    vec_for_each (worker, &observation->workers) {
        struct vitals_entry *entry = entry_for(vitals, &worker->facts);

        copy_out(entry, &worker->facts);
        if (worker->facts.exit.reason != STILL_RUNNING)
            entry_remove(vitals, entry);
    }
    vec_free(&round.gpu_uses);
    vec_free(&round.with_new_cgroup);
}

void vitals_free(struct vitals *vitals)
{
    hash_destroy(vitals->entries, entry_destroy);
    nvml_close(&vitals->nvml);
}
