#include "user/export/json_read.h"

#include "user/base/text.h"
#include "user/export/json_reader.h"
#include "user/export/report_text.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

static const struct vocabulary BLIND_KIND_NAMES = {blind_kind_name, BLIND_KINDS, BLIND_KINDS};

void json_check_host(struct json_reader *reader, uint32_t host)
{
    if (host > 0 && host >= reader->snapshot->hosts.count)
        json_reject(&reader->input, "host", "refers to host %u, which is not in .hosts", host);
}

static void read_host(struct json_reader *reader, json_t *object, void *hosts)
{
    struct host host = {0};

    json_get_fields(reader, object, HOST_FIELDS, &host);
    vec_push((host_list *)hosts, host);
}

static void read_finding(struct json_reader *reader, json_t *object, void *findings)
{
    struct finding finding = {0};

    json_require(reader, object, "kind", "summary", NULL);
    json_get_fields(reader, object, FINDING_FIELDS, &finding);
    json_check_host(reader, finding.host);
    finding.has_place = json_get_place(reader, object, &finding.place);
    vec_push((finding_list *)findings, finding);
}

static void read_role(struct json_reader *reader, json_t *object, void *snapshot)
{
    struct role role = {0};

    json_require(reader, object, "id", NULL);
    json_get_fields(reader, object, ROLE_FIELDS, &role);
    vec_push(&((struct snapshot *)snapshot)->roles, role);
}

static void read_event(struct json_reader *reader, json_t *object, void *events)
{
    int64_t bytes = json_get_integer(reader, object, "bytes");
    struct event event = {.bytes = MAX(bytes, 0)};

    json_require(reader, object, "kind", "time", NULL);
    json_get_fields(reader, object, EVENT_FIELDS, &event);
    json_check_host(reader, event.host);
    json_get_place(reader, object, &event.place);
    event.status = event.kind == EVENT_TRACING_CHANGED
                       ? (int)json_get_name(reader, object, "state", &TRACING_STATE_NAMES)
                       : json_get_int(reader, object, "status", INT_MIN);
    if (event.kind == EVENT_KINDS)
        stack_release(event.stack);
    else
        vec_push((event_list *)events, event);
}

static blind_spot_list *spots_of(struct snapshot *snapshot, pid_t pid, size_t index)
{
    if (pid == 0)
        return &snapshot->blind_spots;
    if (index < snapshot->workers.count && snapshot->workers.items[index]->facts.pid == pid)
        return &snapshot->workers.items[index]->facts.blind_spots;

    /* The workers have been sorted or filtered since. */
    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.pid == pid)
            return &(*worker)->facts.blind_spots;
    }
    return &snapshot->blind_spots;
}

static void read_blind_spot(struct json_reader *reader, json_t *object, void *snapshot)
{
    json_require(reader, object, "kind", NULL);
    enum blind_kind kind = json_get_name(reader, object, "kind", &BLIND_KIND_NAMES);
    int64_t count = json_get_size(reader, object, "count");
    const char *detail = json_get_text(reader, object, kind == BLIND_KINDS ? "summary" : "detail");
    pid_t pid = json_get_int(reader, object, "pid", 0);
    blind_spot_list *spots = spots_of(snapshot, pid, json_get_int(reader, object, "worker", 0));

    if (kind == BLIND_KINDS) { /* its own words are better than a count */
        kind = BLIND_NEWER_REPORT;
        reader->unknown_names--;
    }
    vec_push(spots, (struct blind_spot){kind, MAX(count, 1), must_strdup(detail)});
}

static void check_schema(struct json_reader *reader, json_t *top)
{
    const char *schema = json_string_value(json_object_get(top, "schema"));
    struct json_input *input = &reader->input;

    if (input->failed || (schema && strcmp(schema, REPORT_SCHEMA) == 0))
        return;
    input->failed = true;
    if (schema && text_starts_with(schema, "memwatch/"))
        error_set(input->error,
                  "%s has schema %.40s, and this memwatch reads " REPORT_SCHEMA
                  "; open it with a newer memwatch",
                  input->file, schema);
    else
        error_set(input->error,
                  "%s is not a memwatch report: its .schema is not \"" REPORT_SCHEMA
                  "\"; give a file that `memwatch -o` wrote",
                  input->file);
}

static void read_report(struct json_reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    struct json_input *input = &reader->input;
    struct json_deferred deferred[] = {{.name = "stacks"}, {.name = "workers"}, {0}};
    json_auto_t *top = json_parse_except(input, json_document(input), deferred);

    check_schema(reader, top);
    if (!deferred[1].value.start)
        json_reject(input, "workers", "is missing");
    json_get_fields(reader, top, REPORT_FIELDS, snapshot);
    json_for_each(reader, top, "hosts", read_host, &snapshot->hosts);
    json_for_each_span(input, &deferred[0], json_read_stack, reader);
    json_for_each_span(input, &deferred[1], json_read_worker, reader);
    json_for_each(reader, top, "findings", read_finding, &snapshot->findings);
    json_for_each(reader, top, "roles", read_role, snapshot);
    json_for_each(reader, top, "events", read_event, &snapshot->events);
    json_for_each(reader, top, "blind_spots", read_blind_spot, snapshot);
    blind_spots_add(&snapshot->blind_spots, BLIND_NEWER_REPORT, reader->unknown_names,
                    reader->first_unknown);
    if (snapshot->findings.count > 0 && !json_object_get(top, "verdict"))
        snapshot->verdict = VERDICT_GROWING;
}

struct snapshot *json_read_text(const char *text, size_t length, const char *file,
                                uint64_t *magnitude, struct error *error)
{
    struct json_reader reader = {
        .input = {.file = file, .text = {text, text + length}, .error = error},
        .snapshot = must_calloc(1, sizeof(struct snapshot)),
        .magnitude = *magnitude,
    };

    read_report(&reader);
    json_forget_stacks(&reader);
    json_forget_pool_names(&reader);
    if (reader.input.failed) {
        snapshot_destroy(reader.snapshot);
        return NULL;
    }
    *magnitude = reader.magnitude;
    return reader.snapshot;
}

struct snapshot *json_read_file(const char *path, uint64_t *magnitude, struct error *error)
{
    size_t length;
    AUTO_FREE char *text = report_text_load(path, &length, error);
    const char *file = strcmp(path, "-") == 0 ? "standard input" : path;

    return text ? json_read_text(text, length, file, magnitude, error) : NULL;
}
