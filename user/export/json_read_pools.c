/* Reads a worker's pools. */
#include "user/export/json_reader.h"

#include <string.h>

/* Classes add up, so that finer ones from a later release fall into these. */
static void add_amount(struct json_reader *reader, json_t *object, struct amount *sum)
{
    struct amount amount;

    json_get_fields(reader, object, AMOUNT_FIELDS, &amount);
    sum->bytes += amount.bytes;
    sum->count += amount.count;
}

static void read_size_class(struct json_reader *reader, json_t *object, void *pool)
{
    int64_t limit = json_get_integer(reader, object, "up_to_bytes");
    size_t index = 0;

    while (index + 1 < POOL_SIZE_CLASSES && pool_size_class_limit(index) < limit)
        index++;
    add_amount(reader, object, &((struct pool_reading *)pool)->idle_by_size[index]);
}

static void read_age_class(struct json_reader *reader, json_t *object, void *pool)
{
    int64_t limit = json_get_integer(reader, object, "up_to_seconds");
    size_t index = 0;

    while (index + 1 < POOL_AGE_CLASSES && (!limit || pool_age_class_limit(index) < (double)limit))
        index++;
    add_amount(reader, object, &((struct pool_reading *)pool)->idle_by_age[index]);
}

static void read_cap(struct json_reader *reader, json_t *object, void *pool)
{
    int64_t buffers = json_get_integer(reader, object, "keep_buffers");
    int64_t bytes = json_get_size(reader, object, "frees_bytes");

    for (size_t cap = 0; cap < POOL_CAPS; cap++) {
        if (pool_cap_buffers(cap) == buffers)
            ((struct pool_reading *)pool)->freed_by_cap[cap] = bytes;
    }
}

static void read_miss_site(struct json_reader *reader, json_t *object, void *context)
{
    struct worker_picture *worker = context;
    const struct pool_reading *pool = vec_last(&worker->pools);
    struct site site = {.place = {pool->name, DOMAIN_POOL_MISS, pool->device}};

    json_require(reader, object, "stack", "held_bytes", NULL);
    json_get_fields(reader, object, MISS_SITE_FIELDS, &site);
    vec_push(&worker->sites, site);
}

static bool ranks_before(const struct site *a, const struct site *b)
{
    return a->bytes_per_second != b->bytes_per_second ? a->bytes_per_second > b->bytes_per_second
                                                      : a->live_bytes > b->live_bytes;
}

/* Moves the sites from `first` on up to their rank. Both parts keep their own order. */
static void rank_last_sites(struct worker_picture *worker, size_t first)
{
    struct site *sites = worker->sites.items;
    size_t count = worker->sites.count - first;
    if (count == 0)
        return;
    AUTO_FREE struct site *last = must_calloc(count, sizeof(*last));

    memcpy(last, sites + first, count * sizeof(*last));
    while (count > 0) {
        struct site *slot = &sites[first + count - 1];

        *slot = first > 0 && ranks_before(&last[count - 1], &sites[first - 1]) ? sites[--first]
                                                                               : last[--count];
    }
}

void json_read_pool(struct json_reader *reader, json_t *object, void *context)
{
    struct worker_picture *worker = context;
    size_t first_miss = worker->sites.count;
    struct pool_reading pool = {0};
    struct pool_trend trend = {0};

    json_require(reader, object, "name", NULL);
    pool.name = json_get_pool_name(reader, object, "name");
    pool.device = json_get_device(reader, object);
    json_get_fields(reader, object, POOL_FIELDS, &pool);
    json_get_fields(reader, object, POOL_TREND_FIELDS, &trend);
    json_for_each(reader, object, "idle_by_size", read_size_class, &pool);
    json_for_each(reader, object, "idle_by_age", read_age_class, &pool);
    json_for_each(reader, object, "caps", read_cap, &pool);
    vec_push(&worker->pools, pool);
    vec_push(&worker->pool_trends, trend);
    json_for_each(reader, object, "miss_sites", read_miss_site, worker);
    rank_last_sites(worker, first_miss);
}
