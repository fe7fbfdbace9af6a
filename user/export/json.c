#include "user/export/json.h"

#include "user/export/json_writer.h"
#include "user/model/describe_pools.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static void put_site(struct json_writer *writer, const struct site *site, double window_time)
{
    json_begin(json_line(writer), NULL, '{');
    json_put_place(writer, &site->place);
    json_put_fields(writer, SITE_FIELDS, site);
    if (site->place.domain == DOMAIN_MMAP)
        json_put_integer(writer, "resident_bytes", site->resident_bytes);
    if (site->total_age > 0 && site->live_count > 0)
        json_put_integer(writer, "mean_age_ms",
                         llround(fmax(site->total_age * 1000 / (double)site->live_count, 1)));
    if (site->place.domain == DOMAIN_HEAP && window_time > 0)
        json_put_seconds(writer, "as_of_seconds", window_time);
    json_end(writer, '}');
}

static void put_exit(struct json_writer *writer, struct worker_exit exit)
{
    if (exit.reason == STILL_RUNNING) {
        json_put_null(writer, "exit");
        return;
    }
    json_begin(writer, "exit", '{');
    json_put_text(writer, "reason", EXIT_REASON_NAMES.name_of(exit.reason));
    json_put_integer_if(writer, "code", exit.code, exit.reason != ENDED_UNSEEN);
    json_end(writer, '}');
}

static void put_resident(struct json_writer *writer, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;

    json_begin(writer, "resident", '{');
    json_put_fields(writer, RESIDENT_FIELDS, worker);
    json_put_integer(writer, "shared_bytes",
                     MAX((int64_t)(facts->rss_bytes - facts->private_bytes), 0));
    json_end(writer, '}');
}

static void put_heap(struct json_writer *writer, const struct worker_picture *worker)
{
    AUTO_FREE char *names = must_strdup(worker->facts.allocators);

    json_begin(writer, "heap", '{');
    json_put_fields(writer, HEAP_FIELDS, worker);
    json_begin(writer, "allocators", '[');
    for (char *rest = names, *name; (name = strsep(&rest, " "));) {
        if (*name)
            json_put_text(writer, NULL, name);
    }
    json_end(writer, ']');
    json_end(writer, '}');
}

static void put_split(struct json_writer *writer, const struct split *split)
{
    json_begin(writer, "split", '{');
    json_put_fields(writer, SPLIT_FIELDS, split);
    for (enum growth_part part = 0; part < GROWTH_PARTS; part++)
        json_put_integer(writer, growth_part_name(part), split->parts[part]);
    json_end(writer, '}');
}

static void put_worker(struct json_writer *writer, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;

    json_begin(json_line(writer), NULL, '{');
    json_put_fields(writer, WORKER_FIELDS, worker);
    put_exit(writer, facts->exit);
    put_resident(writer, worker);
    put_heap(writer, worker);
    put_split(writer, &worker->split);
    json_put_object(writer, "gpu", GPU_FIELDS, facts->driver_bytes != 0 ? worker : NULL);
    json_put_object(writer, "jvm", JVM_FIELDS, facts->jvm.known ? &facts->jvm : NULL);
    json_put_pools(writer, worker);
    json_begin(writer, "sites", '[');
    vec_for_each (site, &worker->sites) {
        if (site->place.domain != DOMAIN_POOL_MISS) /* those go with their pool */
            put_site(writer, site, facts->tracing.window_time);
    }
    json_end(writer, ']');
    json_end(writer, '}');
}

/* `pid` is 0 for spots that belong to no one worker. `index` tells apart a PID's bearers. */
static void put_spots_of(struct json_writer *writer, const blind_spot_list *spots, pid_t pid,
                         size_t index)
{
    vec_for_each (spot, spots) {
        AUTO_FREE char *summary = blind_spot_summary(spot);

        json_begin(json_line(writer), NULL, '{');
        json_put_text(writer, "kind", blind_kind_name(spot->kind));
        json_put_integer_if(writer, "pid", pid, pid != 0);
        json_put_integer_if(writer, "worker", (int64_t)index, pid != 0);
        json_put_integer(writer, "count", (int64_t)spot->count);
        json_put_text(writer, "detail", spot->detail);
        json_put_text(writer, "summary", summary);
        json_end(writer, '}');
    }
}

static void put_blind_spots(struct json_writer *writer, const struct snapshot *snapshot)
{
    json_begin(json_line(writer), "blind_spots", '[');
    put_spots_of(writer, &snapshot->blind_spots, 0, 0);
    for (size_t i = 0; i < snapshot->workers.count; i++) {
        const struct worker_facts *facts = &snapshot->workers.items[i]->facts;

        put_spots_of(writer, &facts->blind_spots, facts->pid, i);
    }
    json_end(writer, ']');
}

static void put_finding(struct json_writer *writer, const struct finding *finding)
{
    json_begin(json_line(writer), NULL, '{');
    json_put_fields(writer, FINDING_FIELDS, finding);
    json_put_place(writer, finding->has_place ? &finding->place : NULL);
    json_end(writer, '}');
}

static void put_event(struct json_writer *writer, const struct event *event)
{
    bool has_state = event->kind == EVENT_TRACING_CHANGED;
    AUTO_FREE char *summary = describe_event(event);

    json_begin(json_line(writer), NULL, '{');
    json_put_fields(writer, EVENT_FIELDS, event);
    json_put_place(writer, &event->place);
    /* A size that has wrapped round below zero is a common reason for a failure. */
    json_put_integer(writer, "bytes", (int64_t)MIN(event->bytes, INT64_MAX));
    json_put_integer_if(writer, "status", event->status, event->status != 0 && !has_state);
    if (has_state)
        json_put_text(writer, "state", tracing_state_name(event->status));
    json_put_text(writer, "summary", summary);
    json_end(writer, '}');
}

static void put_coverage(struct json_writer *writer)
{
    json_begin(json_line(writer), "coverage", '{');
    json_begin(writer, "domains", '[');
    for (enum domain domain = DOMAIN_HEAP; domain <= DOMAIN_POOL; domain++) {
        if (!domain_detail(domain))
            json_put_text(writer, NULL, domain_name(domain));
    }
    json_end(writer, ']');
    json_put_flag(writer, "findings", true);
    json_end(writer, '}');
}

static void put_header(struct json_writer *writer, const struct snapshot *snapshot)
{
    json_put_text(writer, "schema", REPORT_SCHEMA);
    json_put_text(writer, "version", MEMWATCH_VERSION);
    json_put_fields(writer, REPORT_FIELDS, snapshot);
    put_coverage(writer);
    json_begin(json_line(writer), "hosts", '[');
    vec_for_each (host, &snapshot->hosts)
        json_put_object(json_line(writer), NULL, HOST_FIELDS, host);
    json_end(writer, ']');
}

void json_write_report(const struct snapshot *snapshot, FILE *out)
{
    struct json_writer *writer = &(struct json_writer){.out = out};

    json_begin(writer, NULL, '{');
    put_header(writer, snapshot);
    json_begin(json_line(writer), "findings", '[');
    vec_for_each (finding, &snapshot->findings)
        put_finding(writer, finding);
    json_end(writer, ']');
    put_blind_spots(writer, snapshot);
    json_begin(json_line(writer), "roles", '[');
    vec_for_each (role, &snapshot->roles)
        json_put_object(json_line(writer), NULL, ROLE_FIELDS, role);
    json_end(writer, ']');
    json_begin(json_line(writer), "workers", '[');
    vec_for_each (worker, &snapshot->workers)
        put_worker(writer, *worker);
    json_end(writer, ']');
    json_begin(json_line(writer), "events", '[');
    vec_for_each (event, &snapshot->events)
        put_event(writer, event);
    json_end(writer, ']');
    json_put_stacks(writer);
    json_end(writer, '}');
    fputc('\n', out);
}
