#include "user/model/measures.h"

#include <string.h>
#include <sys/param.h>

/* What an allocator adds to a small block, about. */
enum { BLOCK_OVERHEAD = 16 };

static void add_up_sites(int64_t *values, struct worker_picture *picture, int64_t *heap_blocks)
{
    static const enum measure PAGES[] = {MEASURE_OTHER_PAGES, MEASURE_HEAP_PAGES,
                                         MEASURE_COPIED_PAGES};
    int64_t device_bytes = 0;
    int64_t cuda_blocks = 0;

    vec_for_each (site, &picture->sites) {
        enum domain domain = site->place.domain;

        if (domain == DOMAIN_HEAP) {
            picture->heap_bytes += site->live_bytes;
            picture->estimated |= site->estimated;
            *heap_blocks += site->live_count;
        } else if (domain_is_cuda(domain)) {
            picture->cuda_bytes += site->live_bytes;
            device_bytes += domain == DOMAIN_CUDA_DEVICE ? site->live_bytes : 0;
            cuda_blocks += site->live_count;
        } else if (domain_is_pages(domain)) {
            values[PAGES[domain - DOMAIN_PAGES]] += site->live_bytes;
        }
        values[MEASURE_MAPPED] += domain == DOMAIN_MMAP ? site->resident_bytes : 0;
    }
    picture->untraced_bytes = MAX(picture->facts.driver_bytes - device_bytes, 0);
    values[MEASURE_HEAP] = picture->heap_bytes;
    if (cuda_blocks > 0)
        values[MEASURE_CUDA] = picture->cuda_bytes / cuda_blocks *
                               MAX(cuda_blocks - (int64_t)picture->facts.unknown_cuda_frees, 0);
}

static int64_t segments_now(struct measures *measures, const struct worker_picture *picture)
{
    const struct footprint *footprint = &picture->facts.footprint;
    struct bridge_look look = {picture->time, footprint->segments, footprint->segments_are_stale,
                               0};

    vec_for_each (site, &picture->sites)
        look.ledger += site->place.domain == DOMAIN_MMAP_SHARED ? site->live_bytes : 0;
    return footprint->segments + bridge_gain(&measures->segments, look);
}

static int64_t copied_since_reading(struct measures *measures, const struct worker_picture *picture)
{
    const struct footprint *footprint = &picture->facts.footprint;
    struct bridge_look look = {picture->time, -footprint->inherited, footprint->inherited_is_stale,
                               measures->values[MEASURE_COPIED_PAGES]};

    return bridge_gain(&measures->copies, look);
}

/* The kernel is first asked some time after a fork, and only the ledger has seen that time. */
static int64_t copied_before_first_look(const struct measures *measures,
                                        const struct worker_facts *facts)
{
    const struct footprint *footprint = &facts->footprint;
    int64_t own = MAX(footprint->anonymous + footprint->swap - footprint->inherited, 0);

    return facts->seen_from_start ? MIN(measures->values[MEASURE_COPIED_PAGES], own) : 0;
}

/*
 * A child's inherited pages can only get fewer, though a fork of its own hides
 * that. A parent's get fewer as either side writes, so its own faults must agree.
 */
static void measure_host(struct measures *measures, const struct worker_picture *picture,
                         bool is_child)
{
    const struct footprint *footprint = &picture->facts.footprint;
    int64_t unread_copies = copied_since_reading(measures, picture);
    int64_t *values = measures->values;

    if (!measures->has_begun) {
        measures->least_inherited = footprint->inherited;
        measures->first_inherited =
            footprint->inherited + copied_before_first_look(measures, &picture->facts);
    }
    measures->least_inherited = MIN(measures->least_inherited, footprint->inherited);
    measures->most_inherited = MAX(measures->most_inherited, footprint->inherited);
    values[MEASURE_PRIVATE] = footprint->anonymous + footprint->swap;
    if (is_child) {
        int64_t inherited = MAX(measures->least_inherited - unread_copies, 0);

        values[MEASURE_COPIED] = measures->first_inherited - inherited;
        values[MEASURE_PRIVATE] = MAX(values[MEASURE_PRIVATE] - inherited, 0);
    } else if (footprint->inherited > 0) {
        int64_t inherited = MAX(footprint->inherited - unread_copies, 0);

        values[MEASURE_COPIED] =
            MIN(values[MEASURE_COPIED_PAGES], measures->most_inherited - inherited);
        values[MEASURE_PRIVATE] += values[MEASURE_COPIED];
    }
    values[MEASURE_SEGMENTS] = segments_now(measures, picture);
    values[MEASURE_WRITABLE] = footprint->writable;
    values[MEASURE_MEMORY] = values[MEASURE_PRIVATE] + values[MEASURE_SEGMENTS];
}

bool heap_can_be_traced(const struct worker_facts *facts)
{
    vec_for_each (spot, &facts->blind_spots) {
        if (spot->kind == BLIND_NO_ALLOCATOR || spot->kind == BLIND_HIDDEN_ALLOCATOR ||
            spot->kind == BLIND_PROBE_FAILED || spot->kind == BLIND_BLOCKS_LOST)
            return false;
    }
    return true;
}

/*
 * A worker that is seen from its start counts from nothing. Its first look would be a poor zero: it
 * is growing at its fastest, and the kernel's figure and the ledgers are not read at one instant.
 * But pages of a fork that none of its faults brought in are those that its parent has let go of.
 */
static void set_zero(struct measures *measures, const struct worker_facts *facts)
{
    const int64_t *values = measures->values;
    int64_t faulted =
        values[MEASURE_COPIED] + values[MEASURE_HEAP_PAGES] + values[MEASURE_OTHER_PAGES];

    if (!facts->seen_from_start)
        memcpy(measures->first, values, sizeof(measures->first));
    else if (facts->is_fork)
        measures->first[MEASURE_MEMORY] = MAX(values[MEASURE_PRIVATE] - faulted, 0);
}

/* By the ledger while that is exact, and else by the allocator's pages, with no jump between. */
static void follow_live_heap(struct measures *measures, const struct worker_facts *facts,
                             int64_t heap_blocks)
{
    bool is_exact = facts->tracing.state == TRACING_EXACT && heap_can_be_traced(facts);
    int64_t size = is_exact ? measures->values[MEASURE_HEAP] + heap_blocks * BLOCK_OVERHEAD
                            : measures->values[MEASURE_HEAP_PAGES];

    if (!measures->has_begun && facts->seen_from_start)
        measures->live_heap = size;
    if (!measures->has_begun || is_exact != measures->was_exact ||
        (is_exact && facts->heap_space != measures->heap_space))
        measures->live_heap_offset = measures->live_heap - size;
    measures->live_heap = size + measures->live_heap_offset;
    measures->was_exact = is_exact;
    measures->heap_space = facts->heap_space;
}

static int64_t change_of(const struct measures *measures, enum measure measure)
{
    return measures->values[measure] - measures->first[measure];
}

/* A part gets what its ledger claims, as far as the kernel's figure has any left. */
static void allot(struct split *split, enum growth_part part, int64_t claim)
{
    int64_t *rest = &split->parts[PART_UNEXPLAINED];
    int64_t share = claim > 0 ? MIN(claim, MAX(*rest, 0)) : MAX(claim, MIN(*rest, 0));

    split->parts[part] += share;
    *rest -= share;
}

static struct split split_of(const struct measures *measures)
{
    struct split split = {change_of(measures, MEASURE_MEMORY),
                          .heap_is_undivided = !measures->was_exact};
    int64_t *parts = split.parts;

    parts[PART_SHARED] = change_of(measures, MEASURE_SEGMENTS);
    parts[PART_UNEXPLAINED] = split.total - parts[PART_SHARED];
    allot(&split, PART_COPY_ON_WRITE, change_of(measures, MEASURE_COPIED));
    allot(&split, PART_IDLE_POOL, change_of(measures, MEASURE_IDLE_POOL));
    allot(&split, PART_MAPPINGS, change_of(measures, MEASURE_MAPPED));
    allot(&split, PART_LIVE_HEAP, measures->live_heap - parts[PART_IDLE_POOL]);
    allot(
        &split, PART_FREED_HEAP,
        MAX(change_of(measures, MEASURE_HEAP_PAGES) - parts[PART_LIVE_HEAP] - parts[PART_IDLE_POOL],
            0));
    allot(&split, PART_MAPPINGS,
          MAX(change_of(measures, MEASURE_OTHER_PAGES) - parts[PART_MAPPINGS], 0));
    return split;
}

void measures_take(struct measures *measures, struct worker_picture *picture,
                   bool has_watched_parent)
{
    const struct worker_facts *facts = &picture->facts;
    int64_t *values = measures->values;
    int64_t heap_blocks = 0;

    memset(values, 0, sizeof(measures->values));
    add_up_sites(values, picture, &heap_blocks);
    vec_for_each (pool, &picture->pools)
        values[MEASURE_IDLE_POOL] +=
            pool->device == DEVICE_HOST ? pool->held_bytes - pool->in_use.bytes : 0;
    values[MEASURE_DRIVER] = facts->driver_bytes;
    values[MEASURE_JAVA_HEAP] = (int64_t)facts->jvm.heap_committed_bytes;
    if (facts->rss_bytes == 0) /* the kernel has not been asked yet */
        return;
    measure_host(measures, picture, facts->is_fork && has_watched_parent);
    follow_live_heap(measures, facts, heap_blocks);
    if (!measures->has_begun)
        set_zero(measures, facts);
    measures->has_begun = true;
    picture->memory_bytes = values[MEASURE_MEMORY];
    picture->split = split_of(measures);
}
