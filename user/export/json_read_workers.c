/* Reads a worker and its sites. */
#include "user/export/json_reader.h"

static void read_site(void *context, struct span text)
{
    struct json_reader *reader = context;
    struct worker_picture *worker = *vec_last(&reader->snapshot->workers);
    json_auto_t *object = json_parse(&reader->input, text);
    struct site site = {0};

    json_require(reader, object, "domain", "stack", "live_bytes", NULL);
    if (!json_get_place(reader, object, &site.place))
        return;
    json_get_fields(reader, object, SITE_FIELDS, &site);
    site.resident_bytes = json_get_size(reader, object, "resident_bytes");
    site.total_age =
        (double)json_get_size(reader, object, "mean_age_ms") / 1000 * (double)site.live_count;
    vec_push(&worker->sites, site);
}

static void read_exit(struct json_reader *reader, json_t *parent, struct worker_exit *exit)
{
    json_t *object = json_get_object(reader, parent, "exit");
    if (!object)
        return;
    size_t mark = json_enter(&reader->input, "exit");

    json_require(reader, object, "reason", NULL);
    exit->reason = json_get_name(reader, object, "reason", &EXIT_REASON_NAMES);
    exit->code = json_get_int(reader, object, "code", 0);
    json_leave(&reader->input, mark);
}

static char *join_allocators(struct json_reader *reader, json_t *heap)
{
    static const struct field FIELDS[] = {{"allocators", FIELD_TEXTS, .offset = 0}, {0}};
    text_list names = {0};
    char *joined = NULL;
    size_t length;
    FILE *out = must_exist(open_memstream(&joined, &length));
    size_t mark = json_enter(&reader->input, "heap");

    json_get_fields(reader, heap, FIELDS, &names);
    json_leave(&reader->input, mark);
    vec_for_each (name, &names) {
        fprintf(out, "%s%s", name == names.items ? "" : " ", *name);
        free(*name);
    }
    vec_free(&names);
    fclose(out);
    return joined;
}

static void add_up_heap(struct worker_picture *worker)
{
    vec_for_each (site, &worker->sites) {
        if (site->place.domain != DOMAIN_HEAP)
            continue;
        worker->heap_bytes += site->live_bytes;
        worker->heap_bytes_per_second += site->bytes_per_second;
        worker->estimated |= site->estimated;
    }
}

static void read_heap(struct json_reader *reader, json_t *parent, struct worker_picture *worker)
{
    json_t *heap = json_get_fields_of(reader, parent, "heap", HEAP_FIELDS, worker);

    worker->facts.allocators = join_allocators(reader, heap);
    if (!heap)
        add_up_heap(worker);
}

static void read_split(struct json_reader *reader, json_t *parent, struct split *split)
{
    json_t *object = json_get_fields_of(reader, parent, "split", SPLIT_FIELDS, split);
    size_t mark = json_enter(&reader->input, "split");

    for (enum growth_part part = 0; part < GROWTH_PARTS; part++)
        split->parts[part] = json_get_size(reader, object, growth_part_name(part));
    json_leave(&reader->input, mark);
}

void json_read_worker(void *context, struct span text)
{
    struct json_reader *reader = context;
    struct json_deferred deferred[] = {{.name = "sites"}, {0}};
    json_auto_t *object = json_parse_except(&reader->input, text, deferred);
    struct worker_picture *worker = must_calloc(1, sizeof(*worker));
    struct worker_facts *facts = &worker->facts;

    atomic_init(&worker->references, 1);
    vec_push(&reader->snapshot->workers, worker);
    facts->id = reader->snapshot->workers.count;
    json_require(reader, object, "pid", NULL);
    json_get_fields(reader, object, WORKER_FIELDS, worker);
    json_check_host(reader, worker->host);
    read_exit(reader, object, &facts->exit);
    json_get_fields_of(reader, object, "resident", RESIDENT_FIELDS, worker);
    json_get_fields_of(reader, object, "gpu", GPU_FIELDS, worker);
    facts->jvm.known = json_get_fields_of(reader, object, "jvm", JVM_FIELDS, &facts->jvm);
    facts->has_cuda = worker->cuda_bytes != 0 || facts->driver_bytes != 0;
    read_split(reader, object, &worker->split);
    json_for_each_span(&reader->input, deferred, read_site, reader);
    read_heap(reader, object, worker);
    json_read_pools(reader, object, worker);
}
