/* A gzipped pprof profile. Everything is named already, so pprof needs no binaries. */
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/export/formats.h"
#include "user/export/protobuf.h"
#include "user/model/describe.h"
#include "user/model/profile.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

/* Field numbers, by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { ANY_ID = 1 };

/* Pools and pages have values of their own, so that no total counts a byte twice. */
enum { VALUE_OBJECTS, VALUE_SPACE, VALUE_POOL, VALUE_PAGES, VALUES };

static const char *const VALUE_NAMES[VALUES] = {"inuse_objects", "inuse_space", "pool_space",
                                                "pages_space"};

/* Gives each distinct run of bytes a number. */
struct interned {
    uint64_t number;
    UT_hash_handle hh;
    char bytes[];
};

struct profile {
    protobuf message;
    struct interned *strings;
    struct interned *mappings;
    struct interned *functions;
    struct interned *locations;
    struct interned *frames; /* their addresses, with their locations' numbers */
};

/* A new entry has the next number, from 1. */
static struct interned *intern(struct interned **table, const void *bytes, size_t length,
                               bool *is_new)
{
    struct interned *entry;

    HASH_FIND(hh, *table, bytes, length, entry);
    *is_new = !entry;
    if (!entry) {
        entry = must_calloc(1, sizeof(*entry) + length);
        entry->number = HASH_COUNT(*table) + 1;
        memcpy(entry->bytes, bytes, length);
        HASH_ADD_KEYPTR(hh, *table, entry->bytes, length, entry);
    }
    return entry;
}

/* pprof prints names as they are, so they are made safe for a terminal here. */
static uint64_t string_index(struct profile *profile, const char *text)
{
    AUTO_FREE char *safe = text_to_printable(text ? text : "");
    bool is_new;
    uint64_t index = intern(&profile->strings, safe, strlen(safe), &is_new)->number - 1;

    if (is_new)
        protobuf_add_bytes(&profile->message, PROFILE_STRING, safe, strlen(safe));
    return index;
}

/* Adds the message unless an equal one is there, frees it, and returns its id. */
static uint64_t add_once(struct profile *profile, struct interned **table, unsigned field,
                         protobuf *message)
{
    bool is_new;
    uint64_t id = intern(table, message->items, message->count, &is_new)->number;

    protobuf_add_number(message, ANY_ID, id);
    if (is_new)
        protobuf_add_message(&profile->message, field, message);
    vec_free(message);
    return id;
}

/* A Python or JVM frame has its language for a module, as in "[python]". */
static uint64_t mapping_id(struct profile *profile, const struct frame *frame)
{
    AUTO_FREE char *language = must_format("[%s]", language_name(frame->language));
    protobuf mapping = {0};

    protobuf_add_number(&mapping, MAPPING_FILE, string_index(profile, frame->module ?: language));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        protobuf_add_number(&mapping, field, true);
    return add_once(profile, &profile->mappings, PROFILE_MAPPING, &mapping);
}

static uint64_t function_id(struct profile *profile, const struct frame *frame)
{
    AUTO_FREE char *name = frame_full_name(frame);
    protobuf function = {0};

    protobuf_add_number(&function, FUNCTION_NAME, string_index(profile, name));
    protobuf_add_number(&function, FUNCTION_FILE, string_index(profile, frame->file));
    return add_once(profile, &profile->functions, PROFILE_FUNCTION, &function);
}

static uint64_t location_id(struct profile *profile, const struct frame *frame)
{
    protobuf location = {0};
    protobuf line = {0};

    protobuf_add_number(&line, LINE_FUNCTION, function_id(profile, frame));
    protobuf_add_number(&line, LINE_NUMBER, frame->line);
    protobuf_add_number(&location, LOCATION_MAPPING, mapping_id(profile, frame));
    protobuf_add_number(&location, LOCATION_ADDRESS, frame->address);
    protobuf_add_message(&location, LOCATION_LINE, &line);
    return add_once(profile, &profile->locations, PROFILE_LOCATION, &location);
}

static void add_locations(struct profile *profile, protobuf *sample, const struct stack *stack)
{
    const char *missing = stack_missing_root(stack);
    protobuf ids = {0};

    for (size_t i = 0; i < stack->depth; i++) {
        bool is_new;
        struct interned *known =
            intern(&profile->frames, &stack->frames[i], sizeof(void *), &is_new);

        if (is_new)
            known->number = location_id(profile, stack->frames[i]);
        protobuf_add_varint(&ids, known->number);
    }
    if (missing)
        protobuf_add_varint(&ids, location_id(profile, &(struct frame){.function = missing}));
    protobuf_add_message(sample, SAMPLE_LOCATIONS, &ids);
}

static void add_label(struct profile *profile, protobuf *sample, const char *key, const char *text)
{
    protobuf label = {0};

    if (!text || !*text)
        return;
    protobuf_add_number(&label, LABEL_KEY, string_index(profile, key));
    protobuf_add_number(&label, LABEL_TEXT, string_index(profile, text));
    protobuf_add_message(sample, SAMPLE_LABEL, &label);
}

static void add_values(protobuf *sample, const struct site *site, const char *domain)
{
    int64_t values[VALUES] = {0};
    protobuf packed = {0};

    if (site_is_in_profile(site, domain)) {
        values[VALUE_OBJECTS] = site->live_count;
        values[VALUE_SPACE] = site_bytes_in_use(site);
    }
    if (!domain_adds_up(site->place.domain))
        values[site->place.domain == DOMAIN_POOL ? VALUE_POOL : VALUE_PAGES] = site->live_bytes;
    for (size_t i = 0; i < VALUES; i++)
        protobuf_add_varint(&packed, values[i]);
    protobuf_add_message(sample, SAMPLE_VALUES, &packed);
}

static void add_worker(struct profile *profile, const struct export_request *request,
                       const struct worker_picture *worker)
{
    const struct snapshot *snapshot = request->snapshot;
    const char *role = worker_role_name(snapshot, worker);
    AUTO_FREE char *pid = must_format("%d", worker->facts.pid);

    vec_for_each (site, &worker->sites) {
        protobuf sample = {0};

        if (site->place.domain == DOMAIN_POOL_MISS ||
            (request->domain && !site_is_in_profile(site, request->domain)))
            continue;
        add_locations(profile, &sample, site->stack);
        add_values(&sample, site, request->domain);
        add_label(profile, &sample, "worker", pid);
        add_label(profile, &sample, "role", role);
        add_label(profile, &sample, "host", host_name_at(&snapshot->hosts, worker->host));
        add_label(profile, &sample, "state",
                  worker->facts.exit.reason == STILL_RUNNING ? "running" : "exited");
        add_label(profile, &sample, "domain", domain_name(site->place.domain));
        add_label(profile, &sample, "pool", site->place.pool);
        add_label(profile, &sample, "device", device_name(site->place.device).text);
        add_label(profile, &sample, "estimated", site->estimated ? "true" : NULL);
        protobuf_add_message(&profile->message, PROFILE_SAMPLE, &sample);
    }
}

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)(fmin(seconds, 9e9) * 1e9);
}

static void add_header(struct profile *profile, const struct snapshot *snapshot)
{
    protobuf *message = &profile->message;
    blind_spot_list spots = describe_blind_spots(snapshot);

    string_index(profile, ""); /* the format wants it first */
    for (size_t i = 0; i < VALUES; i++) {
        protobuf type = {0};

        protobuf_add_number(&type, TYPE_NAME, string_index(profile, VALUE_NAMES[i]));
        protobuf_add_number(&type, TYPE_UNIT,
                            string_index(profile, i == VALUE_OBJECTS ? "count" : "bytes"));
        protobuf_add_message(message, PROFILE_SAMPLE_TYPE, &type);
    }
    protobuf_add_number(message, PROFILE_DEFAULT_TYPE,
                        string_index(profile, VALUE_NAMES[VALUE_SPACE]));
    protobuf_add_number(message, PROFILE_TIME, nanoseconds(snapshot->started_at));
    protobuf_add_number(message, PROFILE_DURATION, nanoseconds(snapshot->duration));
    vec_for_each (spot, &spots) {
        AUTO_FREE char *summary = blind_spot_summary(spot);

        protobuf_add_number(message, PROFILE_COMMENT, string_index(profile, summary));
    }
    blind_spots_free(&spots);
}

static void write_gzip(const protobuf *message, FILE *out)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = message->items, .avail_in = message->count};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

    must_exist(status == Z_OK ? stream.state : NULL);
    while (status == Z_OK) {
        uint8_t chunk[BUFSIZ];

        stream.next_out = chunk;
        stream.avail_out = sizeof(chunk);
        status = deflate(&stream, Z_FINISH);
        fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

void export_pprof(const struct export_request *request, FILE *out)
{
    struct profile profile = {0};

    add_header(&profile, request->snapshot);
    vec_for_each (worker, &request->snapshot->workers)
        add_worker(&profile, request, *worker);
    write_gzip(&profile.message, out);
    vec_free(&profile.message);
    hash_destroy(profile.strings, free);
    hash_destroy(profile.mappings, free);
    hash_destroy(profile.functions, free);
    hash_destroy(profile.locations, free);
    hash_destroy(profile.frames, free);
}
