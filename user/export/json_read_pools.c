/* Reads a worker's pools. */
#include "user/export/json_reader.h"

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

struct ranked_miss {
    struct site site;
    size_t rank; /* among all of its worker's sites */
    size_t order;
};

struct pool_reading_job {
    struct worker_picture *worker;
    VEC(struct ranked_miss) misses;
};

static void read_miss_site(struct json_reader *reader, json_t *object, void *context)
{
    struct pool_reading_job *job = context;
    const struct pool_reading *pool = vec_last(&job->worker->pools);
    struct ranked_miss miss = {.site.place = {pool->name, DOMAIN_POOL_MISS, pool->device},
                               .rank = json_get_int(reader, object, "rank", 0),
                               .order = job->misses.count};

    json_require(reader, object, "stack", "held_bytes", NULL);
    json_get_fields(reader, object, MISS_SITE_FIELDS, &miss.site);
    vec_push(&job->misses, miss);
}

static void read_pool(struct json_reader *reader, json_t *object, void *context)
{
    struct pool_reading_job *job = context;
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
    vec_push(&job->worker->pools, pool);
    vec_push(&job->worker->pool_trends, trend);
    json_for_each(reader, object, "miss_sites", read_miss_site, job);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_miss *a = left;
    const struct ranked_miss *b = right;

    return COMPARE(a->rank, b->rank) ?: COMPARE(a->order, b->order);
}

void json_read_pools(struct json_reader *reader, json_t *object, struct worker_picture *worker)
{
    struct pool_reading_job job = {.worker = worker};
    __typeof__(worker->sites) others = worker->sites;
    size_t next = 0;

    json_for_each(reader, object, "pools", read_pool, &job);
    vec_sort(&job.misses, compare_ranks);
    worker->sites = (__typeof__(others)){0};
    vec_for_each (miss, &job.misses) {
        while (next < others.count && worker->sites.count < miss->rank)
            vec_push(&worker->sites, others.items[next++]);
        vec_push(&worker->sites, miss->site);
    }
    while (next < others.count)
        vec_push(&worker->sites, others.items[next++]);
    vec_free(&others);
    vec_free(&job.misses);
}
