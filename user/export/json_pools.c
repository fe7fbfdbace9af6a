/* The report's pools. */
#include "user/export/json_writer.h"

static void put_class(struct json_writer *writer, const char *limit_name, double limit,
                      const struct amount *amount)
{
    if (amount->count <= 0)
        return;
    json_begin(writer, NULL, '{');
    json_put_integer_if(writer, limit_name, isinf(limit) ? 0 : (int64_t)limit, !isinf(limit));
    json_put_fields(writer, AMOUNT_FIELDS, amount);
    json_end(writer, '}');
}

static void put_idle_buffers(struct json_writer *writer, const struct pool_reading *pool)
{
    json_begin(writer, "idle_by_size", '[');
    for (size_t i = 0; i < POOL_SIZE_CLASSES; i++)
        put_class(writer, "up_to_bytes", (double)pool_size_class_limit(i), &pool->idle_by_size[i]);
    json_end(writer, ']');

    json_begin(writer, "idle_by_age", '[');
    for (size_t i = 0; i < POOL_AGE_CLASSES; i++)
        put_class(writer, "up_to_seconds", pool_age_class_limit(i), &pool->idle_by_age[i]);
    json_end(writer, ']');

    json_begin(writer, "caps", '[');
    for (size_t i = 0; i < POOL_CAPS && pool_cap_buffers(i) < pool->idle_buffers.count; i++) {
        json_begin(writer, NULL, '{');
        json_put_integer(writer, "keep_buffers", pool_cap_buffers(i));
        json_put_integer(writer, "frees_bytes", pool->freed_by_cap[i]);
        json_end(writer, '}');
    }
    json_end(writer, ']');
}

static void put_misses(struct json_writer *writer, const struct worker_picture *worker,
                       const struct pool_reading *pool)
{
    json_begin(writer, "miss_sites", '[');
    vec_for_each (site, &worker->sites) {
        if (site->place.domain != DOMAIN_POOL_MISS || site->place.pool != pool->name ||
            site->place.device != pool->device)
            continue;
        json_begin(json_line(writer), NULL, '{');
        json_put_fields(writer, MISS_SITE_FIELDS, site);
        json_put_integer(writer, "rank", site - worker->sites.items);
        json_end(writer, '}');
    }
    json_end(writer, ']');
}

void json_put_pools(struct json_writer *writer, const struct worker_picture *worker)
{
    static const struct pool_trend NO_TREND;

    json_begin(writer, "pools", '[');
    for (size_t i = 0; i < worker->pools.count; i++) {
        const struct pool_reading *pool = &worker->pools.items[i];

        json_begin(json_line(writer), NULL, '{');
        json_put_text(writer, "name", pool->name);
        json_put_text(writer, "device", device_name(pool->device).text);
        json_put_fields(writer, POOL_FIELDS, pool);
        json_put_fields(writer, POOL_TREND_FIELDS,
                        i < worker->pool_trends.count ? &worker->pool_trends.items[i] : &NO_TREND);
        put_idle_buffers(writer, pool);
        put_misses(writer, worker, pool);
        json_end(writer, '}');
    }
    json_end(writer, ']');
}
