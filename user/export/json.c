#include "user/export/json.h"

#include "user/base/hash.h"
#include "user/base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <time.h>

/*
 * A report can hold millions of frames, far too many for one jansson tree. So it
 * is streamed, and jansson encodes whatever holds text, one small object at a time.
 */

/* ASCII only, so that even `cat` shows a target's names harmlessly. */
enum { ENCODING = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9) };

struct numbered_stack {
    uint64_t key;
    size_t id;
    const struct stack *stack;
    UT_hash_handle hh;
};

struct encoded_frame {
    const struct frame *frame;
    char *text;
    UT_hash_handle hh;
};

struct writer {
    FILE *out;
    struct numbered_stack *stacks;
    struct encoded_frame *frames;
};

static json_t *text_or_null(const char *text)
{
    AUTO_FREE char *valid = text ? text_to_utf8(text) : NULL;

    return valid ? json_string(valid) : json_null();
}

static json_t *integer_or_null(json_int_t value, bool is_known)
{
    return is_known ? json_integer(value) : json_null();
}

/* Writes an object without its closing brace, so that more members can follow. */
static void open_object(FILE *out, json_t *members)
{
    fputc('{', out);
    json_dumpf(members, out, ENCODING | JSON_EMBED);
    json_decref(members);
}

static const char *separator(size_t index)
{
    return index > 0 ? ",\n" : "\n";
}

static size_t stack_id(struct writer *writer, const struct stack *stack)
{
    struct numbered_stack *numbered = hash_find(writer->stacks, stack->key);

    if (!numbered) {
        numbered = must_calloc(1, sizeof(*numbered));
        *numbered =
            (struct numbered_stack){stack->key, HASH_COUNT(writer->stacks) + 1, .stack = stack};
        hash_add(writer->stacks, key, numbered);
    }
    return numbered->id;
}

static void write_site(struct writer *writer, const struct site *site)
{
    fprintf(writer->out,
            "  {\"domain\": \"%s\", \"pool\": null, \"stack\": %zu, \"live_bytes\": %" PRId64
            ", \"live_count\": %" PRId64 ", \"bytes_per_second\": %" PRId64 ", \"estimated\": %s}",
            domain_name(site->domain), stack_id(writer, site->stack), site->live_bytes,
            site->live_count, site->bytes_per_second, site->estimated ? "true" : "false");
}

static json_t *exit_to_json(struct worker_exit exit)
{
    static const char *const REASONS[] = {
        [EXITED] = "exit", [KILLED_BY_SIGNAL] = "signal", [ENDED_UNSEEN] = "unknown"};

    if (exit.reason == STILL_RUNNING)
        return json_null();
    return json_pack("{ss so}", "reason", REASONS[exit.reason], "code",
                     integer_or_null(exit.code, exit.reason != ENDED_UNSEEN));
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

static void write_worker(struct writer *writer, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;
    json_t *resident = json_pack("{sI sI sI}", "rss_bytes", (json_int_t)facts->rss_bytes,
                                 "private_bytes", (json_int_t)facts->private_bytes,
                                 "bytes_per_second", (json_int_t)worker->rss_bytes_per_second);
    json_t *heap = json_pack("{sI sI sI so}", "live_bytes", (json_int_t)worker->heap_bytes,
                             "bytes_per_second", (json_int_t)worker->heap_bytes_per_second,
                             "failed_allocations", (json_int_t)facts->failed_allocations,
                             "allocators", allocators_to_json(facts->allocators));

    open_object(writer->out, json_pack("{si si so so sI so so s[]}", "pid", facts->pid, "ppid",
                                       facts->ppid, "command", text_or_null(facts->command), "exit",
                                       exit_to_json(facts->exit), "growth_bytes",
                                       (json_int_t)worker->growth_bytes, "resident", resident,
                                       "heap", heap, "pools"));
    fputs(", \"sites\": [", writer->out);
    for (size_t i = 0; i < worker->sites.count; i++) {
        fputs(separator(i), writer->out);
        write_site(writer, &worker->sites.items[i]);
    }
    fputs("]}", writer->out);
}

static json_t *frame_to_json(const struct frame *frame)
{
    const char *file = frame->file ? path_basename(frame->file) : NULL;
    AUTO_FREE char *directory =
        file > frame->file ? must_format("%.*s", (int)(file - frame->file - 1), frame->file) : NULL;

    return json_pack("{so so so so ss so so sb}", "function", text_or_null(frame->function), "file",
                     text_or_null(file), "line", integer_or_null(frame->line, frame->line > 0),
                     "module", text_or_null(frame->module), "language", "native", "directory",
                     text_or_null(directory), "address", json_sprintf("0x%" PRIx64, frame->address),
                     "inlined", frame->inlined);
}

static const char *encode_frame(struct writer *writer, const struct frame *frame)
{
    struct encoded_frame *encoded;

    HASH_FIND_PTR(writer->frames, &frame, encoded);
    if (!encoded) {
        json_t *object = frame_to_json(frame);

        encoded = must_calloc(1, sizeof(*encoded));
        *encoded = (struct encoded_frame){frame, .text = json_dumps(object, ENCODING)};
        HASH_ADD_PTR(writer->frames, frame, encoded);
        json_decref(object);
    }
    return encoded->text;
}

static void encoded_frame_destroy(struct encoded_frame *encoded)
{
    free(encoded->text);
    free(encoded);
}

static void write_stack(struct writer *writer, size_t id, const struct stack *stack)
{
    fprintf(writer->out, "{\"id\": %zu, \"complete\": ", id);
    if (stack->cut == CUT_NONE)
        fputs("true, \"cut\": null", writer->out);
    else
        fprintf(writer->out, "false, \"cut\": \"%s\"", stack_cut_name(stack->cut));
    fputs(", \"frames\": [", writer->out);
    for (size_t i = 0; i < stack->depth; i++)
        fprintf(writer->out, "%s  %s", separator(i), encode_frame(writer, stack->frames[i]));
    fputs("]}", writer->out);
}

/* `pid` is 0 for spots that belong to no one worker. */
static void write_blind_spots(FILE *out, const blind_spot_list *spots, pid_t pid, size_t *written)
{
    vec_for_each (spot, spots) {
        AUTO_FREE char *summary = blind_spot_summary(spot);

        fputs(separator((*written)++), out);
        open_object(out, json_pack("{ss so sI so}", "kind", blind_kind_name(spot->kind), "pid",
                                   integer_or_null(pid, pid != 0), "count", (json_int_t)spot->count,
                                   "summary", text_or_null(summary)));
        fputc('}', out);
    }
}

static json_t *header_to_json(const struct snapshot *snapshot)
{
    time_t start = (time_t)snapshot->started_at;
    char started_at[32];
    struct tm parts;

    strftime(started_at, sizeof(started_at), "%FT%TZ", gmtime_r(&start, &parts));
    return json_pack("{ss ss ss sf sb ss s{s[s] sb} s[]}", "schema", "memwatch/1", "version",
                     MEMWATCH_VERSION, "started_at", started_at, "duration_seconds",
                     snapshot->duration, "final", snapshot->is_final, "mode", "exact", "coverage",
                     "domains", domain_name(DOMAIN_HEAP), "findings", false, "findings");
}

void json_write_report(const struct snapshot *snapshot, FILE *out)
{
    struct writer writer = {.out = out};
    size_t spots_written = 0;

    open_object(out, header_to_json(snapshot));
    fputs(",\n\"blind_spots\": [", out);
    write_blind_spots(out, &snapshot->blind_spots, 0, &spots_written);
    vec_for_each (worker, &snapshot->workers)
        write_blind_spots(out, &(*worker)->facts.blind_spots, (*worker)->facts.pid, &spots_written);

    fputs("],\n\"workers\": [", out);
    for (size_t i = 0; i < snapshot->workers.count; i++) {
        fputs(separator(i), out);
        write_worker(&writer, snapshot->workers.items[i]);
    }
    fputs("],\n\"stacks\": [", out);
    hash_for_each (numbered, writer.stacks) {
        fputs(separator(numbered->id - 1), out);
        write_stack(&writer, numbered->id, numbered->stack);
    }
    fputs("]}\n", out);

    hash_destroy(writer.stacks, free);
    hash_destroy(writer.frames, encoded_frame_destroy);
}
