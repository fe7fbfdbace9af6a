#include "user/export/json.h"

#include "user/export/json_writer.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* By hand, since there can be hundreds of thousands. Only a pool's name needs encoding. */
static void write_site(struct json_writer *writer, const struct site *site)
{
    if (site->place.pool)
        json_open_object(writer->out,
                         json_pack("{so}", "pool", json_text_or_null(site->place.pool)));
    else
        fputs("{\"pool\": null", writer->out);
    fprintf(writer->out,
            ", \"domain\": \"%s\", \"device\": \"%s\", \"stack\": %zu, \"live_bytes\": %" PRId64
            ", \"live_count\": %" PRId64 ", \"bytes_per_second\": %" PRId64 ", \"estimated\": %s}",
            domain_name(site->place.domain), device_name(site->place.device).text,
            json_stack_id(writer, site->stack), site->live_bytes, site->live_count,
            site->bytes_per_second, site->estimated ? "true" : "false");
}

static void write_sites(struct json_writer *writer, const struct worker_picture *worker)
{
    size_t written = 0;

    vec_for_each (site, &worker->sites) {
        if (site->place.domain == DOMAIN_POOL_MISS) /* those go with their pool */
            continue;
        fputs(json_separator(written++), writer->out);
        write_site(writer, site);
    }
}

static json_t *gpu_to_json(const struct worker_picture *worker)
{
    if (worker->facts.driver_bytes == 0)
        return json_null();
    return json_pack("{sI sI}", "driver_bytes", (json_int_t)worker->facts.driver_bytes,
                     "untraced_bytes", (json_int_t)worker->untraced_bytes);
}

static json_t *exit_to_json(struct worker_exit exit)
{
    static const char *const REASONS[] = {
        [EXITED] = "exit", [KILLED_BY_SIGNAL] = "signal", [ENDED_UNSEEN] = "unknown"};

    if (exit.reason == STILL_RUNNING)
        return json_null();
    return json_pack("{ss so}", "reason", REASONS[exit.reason], "code",
                     json_integer_or_null(exit.code, exit.reason != ENDED_UNSEEN));
}

static json_t *allocators_to_json(const char *names)
{
    json_t *array = json_array();

    while (names && *names) {
        size_t length = strcspn(names, " ");
        json_array_append_new(array, json_stringn(names, length));
        names += length + (names[length] == ' ');
    }
    return array;
}

static void write_worker(struct json_writer *writer, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;
    json_t *resident = json_pack("{sI sI sI}", "rss_bytes", (json_int_t)facts->rss_bytes,
                                 "private_bytes", (json_int_t)facts->private_bytes,
                                 "bytes_per_second", (json_int_t)worker->rss_bytes_per_second);
    json_t *heap = json_pack("{sI sI sI so}", "live_bytes", (json_int_t)worker->heap_bytes,
                             "bytes_per_second", (json_int_t)worker->heap_bytes_per_second,
                             "failed_allocations", (json_int_t)facts->failed_allocations,
                             "allocators", allocators_to_json(facts->allocators));

    json_open_object(writer->out,
                     json_pack("{si si so so sI so so so so}", "pid", facts->pid, "ppid",
                               facts->ppid, "command", json_text_or_null(facts->command), "exit",
                               exit_to_json(facts->exit), "growth_bytes",
                               (json_int_t)worker->growth_bytes, "resident", resident, "heap", heap,
                               "gpu", gpu_to_json(worker), "pools", json_of_pools(writer, worker)));
    fputs(", \"sites\": [", writer->out);
    write_sites(writer, worker);
    fputs("]}", writer->out);
}

/* `pid` is 0 for spots that belong to no one worker. */
static void write_blind_spots(FILE *out, const blind_spot_list *spots, pid_t pid, size_t *written)
{
    vec_for_each (spot, spots) {
        AUTO_FREE char *summary = blind_spot_summary(spot);

        fputs(json_separator((*written)++), out);
        json_open_object(out,
                         json_pack("{ss so sI so}", "kind", blind_kind_name(spot->kind), "pid",
                                   json_integer_or_null(pid, pid != 0), "count",
                                   (json_int_t)spot->count, "summary", json_text_or_null(summary)));
        fputc('}', out);
    }
}

static json_t *header_to_json(const struct snapshot *snapshot)
{
    time_t start = (time_t)snapshot->started_at;
    char started_at[32];
    struct tm parts;
    json_t *domains = json_array();

    for (enum domain domain = DOMAIN_HEAP; domain <= DOMAIN_POOL; domain++) {
        if (!domain_detail(domain))
            json_array_append_new(domains, json_string(domain_name(domain)));
    }
    strftime(started_at, sizeof(started_at), "%FT%TZ", gmtime_r(&start, &parts));
    return json_pack("{ss ss ss sf sb ss s{so sb} s[]}", "schema", "memwatch/1", "version",
                     MEMWATCH_VERSION, "started_at", started_at, "duration_seconds",
                     snapshot->duration, "final", snapshot->is_final, "mode", "exact", "coverage",
                     "domains", domains, "findings", false, "findings");
}

void json_write_report(const struct snapshot *snapshot, FILE *out)
{
    struct json_writer writer = {.out = out};
    size_t spots_written = 0;

    json_open_object(out, header_to_json(snapshot));
    fputs(",\n\"blind_spots\": [", out);
    write_blind_spots(out, &snapshot->blind_spots, 0, &spots_written);
    vec_for_each (worker, &snapshot->workers)
        write_blind_spots(out, &(*worker)->facts.blind_spots, (*worker)->facts.pid, &spots_written);

    fputs("],\n\"workers\": [", out);
    for (size_t i = 0; i < snapshot->workers.count; i++) {
        fputs(json_separator(i), out);
        write_worker(&writer, snapshot->workers.items[i]);
    }
    fputs("],\n\"events\": [", out);
    for (size_t i = 0; i < snapshot->events.count; i++) {
        fputs(json_separator(i), out);
        json_open_object(out, json_of_event(&writer, &snapshot->events.items[i]));
        fputc('}', out);
    }
    fputs("],\n\"stacks\": [", out);
    json_write_stacks(&writer);
    fputs("]}\n", out);
}
