/* The rules for pools and for CUDA memory. */
#include "user/model/inquiry.h"

#include <math.h>

/* A cache that has stopped growing is still a finding if it is large and has been of little use. */
static const int64_t LARGE_IDLE_BYTES = 256000000;
static const int64_t MANY_IDLE_BUFFERS = 100;
static const double MOSTLY = 0.75;
static const double USELESS_MISS_SHARE = 0.5;

/* A smaller remainder is the error of the causes that have been found. */
static const double UNTRACED_SHARE = 0.3;

/* Idle buffers may never have been touched. */
static struct room *room_of(struct inquiry *inquiry, const struct pool_reading *pool)
{
    if (pool->device != DEVICE_HOST && inquiry->device.rate > 0)
        return &inquiry->device;
    return inquiry->address_space.left > 2 * inquiry->host.left ? &inquiry->address_space
                                                                : &inquiry->host;
}

static void claim(struct inquiry *inquiry, const struct room *room, double rate)
{
    if (room == &inquiry->device) {
        room_claim(&inquiry->device, rate);
        return;
    }
    room_claim(&inquiry->host, rate);
    room_claim(&inquiry->address_space, rate);
}

static void place_in_pool(struct suspicion *suspicion, const struct pool_reading *pool,
                          const struct room *room)
{
    suspicion->has_place = true;
    suspicion->place = (struct site_place){pool->name, DOMAIN_POOL, pool->device};
    suspicion->pool = *pool;
    suspicion->kernel_rate = room->rate;
}

/* A leak can fill a pool's idle room for a long time before the pool has to grow. */
static double suspect_leaks(struct inquiry *inquiry, const struct pool_reading *pool,
                            const struct pool_history *history, const struct room *room)
{
    group_list groups = inquiry_groups(inquiry, DOMAIN_POOL, SHAPE_STEADY);
    double total = 0;

    vec_for_each (entry, &groups) {
        const struct site_group *group = *entry;
        const struct shape *shape = &group->track->shape;
        bool is_biased = history->last_unmatched_free > inquiry->picture->time - shape->seconds &&
                         history->unmatched_frees > 0;
        bool fills_idle_room = !is_biased && pool->held_bytes > pool->in_use.bytes;

        if (group->id.place.pool != pool->name || group->id.place.device != pool->device ||
            !(fills_idle_room || room_fits(room, total + shape->rate, is_biased)))
            continue;
        total += shape->rate;
        if (inquiry_was_freed(inquiry, group))
            continue;
        struct suspicion *suspicion = inquiry_suspect(inquiry, FINDING_LEAK, group->track, group);
        place_in_pool(suspicion, pool, room);
        suspicion->has_unknown_frees = is_biased;
    }
    vec_free(&groups);
    return total;
}

static bool hoards(const struct pool_reading *pool)
{
    return pool->idle_buffers.bytes >= LARGE_IDLE_BYTES &&
           pool->idle_buffers.count >= MANY_IDLE_BUFFERS &&
           (double)pool->idle_buffers.bytes >= (double)pool->held_bytes * MOSTLY &&
           (double)pool->misses >= (double)pool->requests * USELESS_MISS_SHARE;
}

/*
 * After a late attach, old buffers that come into view look like
 * growth; the kernel knows better.
 */
static void examine_pool(struct inquiry *inquiry, const struct pool_reading *pool)
{
    const struct pool_history *history = history_of_pool(inquiry->history, pool);
    struct room *room = room_of(inquiry, pool);
    double leaked = suspect_leaks(inquiry, pool, history, room);
    double held = track_rate(&history->held);
    double age = history->idle.series.now - history->idle.series.start;
    bool caches_more = track_rate(&history->idle) > 0 && held > 0 && room_fits(room, held, false);

    if (caches_more || (hoards(pool) && !inquiry->is_of_life)) {
        const struct site_group *misser = inquiry_top_group(
            inquiry, DOMAIN_POOL_MISS, pool, caches_more ? history->idle.shape.seconds : age);
        struct suspicion *suspicion =
            inquiry_suspect(inquiry, FINDING_POOL_CACHE, &history->idle, misser);

        place_in_pool(suspicion, pool, room);
        suspicion->estimated = pool->estimated_bytes > 0;
        suspicion->rate = caches_more ? suspicion->rate : 0;
    }
    /* Its buffers are not to be called a leak while it is too young to be judged itself. */
    if (history->held.shape.kind == SHAPE_TOO_EARLY && age > 0)
        held = fmin(series_gain(&history->held.series, age) / age, room->left);
    claim(inquiry, room, fmax(room_fits(room, held, false) ? held : 0, leaked));
}

void rule_pools(struct inquiry *inquiry)
{
    vec_for_each (pool, &inquiry->picture->pools)
        examine_pool(inquiry, pool);
}

static void suspect_cuda_leaks(struct inquiry *inquiry, enum domain domain)
{
    group_list groups = inquiry_groups(inquiry, domain, SHAPE_STEADY);
    bool is_biased = inquiry->picture->facts.unknown_cuda_frees > 0;

    vec_for_each (group, &groups) {
        double rate = (*group)->track->shape.rate;

        if (!room_fits(&inquiry->device, rate, is_biased) || inquiry_backs_pool(inquiry, *group))
            continue;
        room_claim(&inquiry->device, rate);
        if (domain != DOMAIN_CUDA_DEVICE)
            room_claim(&inquiry->host, rate);
        if (inquiry_was_freed(inquiry, *group))
            continue;
        struct suspicion *suspicion =
            inquiry_suspect(inquiry, FINDING_LEAK, (*group)->track, *group);
        suspicion->kernel_rate = inquiry->device.rate;
        suspicion->has_unknown_frees = is_biased;
    }
    vec_free(&groups);
}

void rule_cuda(struct inquiry *inquiry)
{
    const struct track *driver = inquiry_track(inquiry, MEASURE_DRIVER);
    double traced =
        series_gain(&inquiry_track(inquiry, MEASURE_CUDA)->series, driver->shape.seconds);

    for (enum domain domain = DOMAIN_CUDA_DEVICE; domain_is_cuda(domain); domain++)
        suspect_cuda_leaks(inquiry, domain);
    if (track_rate(driver) == 0)
        return;
    double untraced = track_rate(driver) - fmax(traced, 0) / driver->shape.seconds;

    if (untraced >= track_rate(driver) * UNTRACED_SHARE &&
        inquiry_is_substantial(inquiry, untraced, driver->shape.seconds)) {
        struct suspicion *suspicion = inquiry_suspect(inquiry, FINDING_UNEXPLAINED, driver, NULL);

        suspicion->has_place = true;
        suspicion->place = (struct site_place){NULL, DOMAIN_CUDA_DEVICE, DEVICE_UNKNOWN};
        suspicion->basis = BASIS_KERNEL;
        suspicion->rate = untraced;
        suspicion->kernel_rate = track_rate(driver);
    }
}
