/* The report's pools and events. */
#include "user/export/json_writer.h"

static json_t *json_of_class(const char *limit_name, json_t *limit, struct amount amount)
{
    return json_pack("{so sI sI}", limit_name, limit, "count", (json_int_t)amount.count, "bytes",
                     (json_int_t)amount.bytes);
}

static json_t *json_of_sizes(const struct pool_reading *pool)
{
    json_t *classes = json_array();

    for (size_t i = 0; i < POOL_SIZE_CLASSES; i++) {
        if (pool->idle_by_size[i].count > 0)
            json_array_append_new(classes, json_of_class("up_to_bytes",
                                                         json_integer(pool_size_class_limit(i)),
                                                         pool->idle_by_size[i]));
    }
    return classes;
}

static json_t *json_of_ages(const struct pool_reading *pool)
{
    json_t *classes = json_array();

    for (size_t i = 0; i < POOL_AGE_CLASSES; i++) {
        double limit = pool_age_class_limit(i);

        if (pool->idle_by_age[i].count > 0)
            json_array_append_new(
                classes, json_of_class("up_to_seconds",
                                       isinf(limit) ? json_null() : json_integer((json_int_t)limit),
                                       pool->idle_by_age[i]));
    }
    return classes;
}

static json_t *json_of_caps(const struct pool_reading *pool)
{
    json_t *caps = json_array();

    for (size_t cap = 0; cap < POOL_CAPS && pool_cap_buffers(cap) < pool->idle_buffers.count; cap++)
        json_array_append_new(caps, json_pack("{sI sI}", "keep_buffers",
                                              (json_int_t)pool_cap_buffers(cap), "frees_bytes",
                                              (json_int_t)pool->freed_by_cap[cap]));
    return caps;
}

static json_t *json_of_misses(struct json_writer *writer, const struct worker_picture *worker,
                              const struct pool_reading *pool)
{
    json_t *misses = json_array();

    vec_for_each (site, &worker->sites) {
        if (site->place.domain != DOMAIN_POOL_MISS || site->place.pool != pool->name ||
            site->place.device != pool->device)
            continue;
        json_array_append_new(misses, json_pack("{sI sI sI sI}", "stack",
                                                (json_int_t)json_stack_id(writer, site->stack),
                                                "held_bytes", (json_int_t)site->live_bytes, "count",
                                                (json_int_t)site->live_count, "bytes_per_second",
                                                (json_int_t)site->bytes_per_second));
    }
    return misses;
}

json_t *json_of_pools(struct json_writer *writer, const struct worker_picture *worker)
{
    json_t *pools = json_array();

    vec_for_each (pool, &worker->pools) {
        json_t *object = json_pack(
            "{so ss sI sI sI sb sI sI sI sI}", "name", json_text_or_null(pool->name), "device",
            device_name(pool->device).text, "in_use_bytes", (json_int_t)pool->in_use.bytes,
            "held_bytes", (json_int_t)pool->held_bytes, "in_use_count",
            (json_int_t)pool->in_use.count, "since_attach", pool->is_since_attach, "requests",
            (json_int_t)pool->requests, "misses", (json_int_t)pool->misses, "idle_buffers",
            (json_int_t)pool->idle_buffers.count, "idle_buffer_bytes",
            (json_int_t)pool->idle_buffers.bytes);

        json_object_set_new(object, "estimated_bytes", json_integer(pool->estimated_bytes));
        json_object_set_new(object, "doubtful_requests",
                            json_integer((json_int_t)pool->doubtful_requests));
        json_object_set_new(object, "idle_by_size", json_of_sizes(pool));
        json_object_set_new(object, "idle_by_age", json_of_ages(pool));
        json_object_set_new(object, "caps", json_of_caps(pool));
        json_object_set_new(object, "miss_sites", json_of_misses(writer, worker, pool));
        json_array_append_new(pools, object);
    }
    return pools;
}

json_t *json_of_event(struct json_writer *writer, const struct event *event)
{
    static const char *const KINDS[] = {[EVENT_ALLOCATION_FAILED] = "allocation-failed",
                                        [EVENT_POOL_FLUSH] = "pool-flush",
                                        [EVENT_TRACING_CHANGED] = "tracing-changed"};
    size_t stack = event->stack ? json_stack_id(writer, event->stack) : 0;

    /* A size that has wrapped round below zero is a common reason for a failure. */
    return json_pack(
        "{sf ss si ss so ss sI sI so so}", "time", event->time, "kind", KINDS[event->kind], "pid",
        event->pid, "domain", domain_name(event->place.domain), "pool",
        json_text_or_null(event->place.pool), "device", device_name(event->place.device).text,
        "bytes", (json_int_t)(event->bytes > INT64_MAX ? INT64_MAX : event->bytes), "count",
        (json_int_t)event->count, "status", json_integer_or_null(event->status, event->status != 0),
        "stack", json_integer_or_null((json_int_t)stack, stack != 0));
}
