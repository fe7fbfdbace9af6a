/* Reads stacks, and finds them by their ids. */
#include "user/base/hash.h"
#include "user/export/json_reader.h"

#include <inttypes.h>

static const struct vocabulary LANGUAGE_NAMES = {language_name, LANGUAGES, LANGUAGE_NATIVE};
static const struct vocabulary CUT_NAMES = {stack_cut_name, STACK_CUTS, CUT_UNSTATED};

struct read_stack {
    int64_t id;
    struct stack *stack;
    UT_hash_handle hh;
};

/* Keyed by its JSON text. Most frames recur, and are then neither parsed nor stored again. */
struct read_frame {
    struct frame *frame;
    UT_hash_handle hh;
};

struct frame_reading {
    struct json_reader *reader;
    frame_list frames;
};

static uint64_t get_address(struct json_reader *reader, json_t *object)
{
    const char *text = json_get_text(reader, object, "address");
    char *end = NULL;
    uint64_t address = text ? strtoull(text, &end, 16) : 0;

    if (text && (end == text || *end))
        json_reject(&reader->input, "address", "should be a hex string such as \"0x1f40\"");
    return address;
}

static struct frame *parse_frame(struct json_reader *reader, struct span text)
{
    json_auto_t *object = json_parse(&reader->input, text);

    json_require(reader, object, NULL);
    const char *file = json_get_text(reader, object, "file");
    const char *directory = json_get_text(reader, object, "directory");
    AUTO_FREE char *path = file && directory ? must_format("%s/%s", directory, file) : NULL;
    int line = json_get_int(reader, object, "line", 0);

    return frame_create(&(struct frame){
        .function = json_get_text(reader, object, "function"),
        .file = path ? path : file,
        .module = json_get_text(reader, object, "module"),
        .address = get_address(reader, object),
        .line = file ? line : 0,
        .inlined = json_get_flag(reader, object, "inlined"),
        .language = json_get_name(reader, object, "language", &LANGUAGE_NAMES),
    });
}

static void read_frame(void *context, struct span text)
{
    struct frame_reading *reading = context;
    struct json_reader *reader = reading->reader;
    size_t length = text.end - text.start;
    struct read_frame *known;

    HASH_FIND(hh, reader->frames, text.start, length, known);
    if (!known) {
        known = must_calloc(1, sizeof(*known));
        known->frame = parse_frame(reader, text);
        HASH_ADD_KEYPTR(hh, reader->frames, text.start, length, known);
    }
    vec_push(&reading->frames, known->frame);
}

static enum stack_cut get_cut(struct json_reader *reader, json_t *object)
{
    enum stack_cut cut = json_get_name(reader, object, "cut", &CUT_NAMES);

    if (json_get_flag(reader, object, "complete"))
        return CUT_NONE;
    return cut == CUT_NONE ? CUT_UNSTATED : cut;
}

void json_read_stack(void *context, struct span text)
{
    struct json_reader *reader = context;
    struct json_deferred deferred[] = {{.name = "frames"}, {0}};
    json_auto_t *object = json_parse_except(&reader->input, text, deferred);
    struct frame_reading reading = {.reader = reader};

    json_require(reader, object, "id", NULL);
    int64_t id = json_get_integer(reader, object, "id");
    if (!deferred[0].value.start)
        json_reject(&reader->input, "frames", "is missing");
    json_for_each_span(&reader->input, deferred, read_frame, &reading);
    if (hash_find(reader->stacks, id)) {
        json_reject(&reader->input, "id", "is %" PRId64 ", which another stack has too", id);
    } else {
        struct read_stack *entry = must_calloc(1, sizeof(*entry));

        entry->id = id;
        entry->stack =
            stack_create(HASH_COUNT(reader->stacks) + 1, get_cut(reader, object), &reading.frames);
        hash_add(reader->stacks, id, entry);
    }
    vec_free(&reading.frames);
}

struct stack *json_get_stack(struct json_reader *reader, json_t *object, const char *name)
{
    int64_t id = json_get_integer(reader, object, name);

    if (reader->input.failed || !json_is_number(json_object_get(object, name)))
        return NULL;
    struct read_stack *entry = hash_find(reader->stacks, id);
    if (!entry)
        json_reject(&reader->input, name, "refers to stack %" PRId64 ", which is not in .stacks",
                    id);
    return entry ? stack_retain(entry->stack) : NULL;
}

static void read_stack_destroy(struct read_stack *entry)
{
    stack_release(entry->stack);
    free(entry);
}

static void read_frame_destroy(struct read_frame *entry)
{
    frame_release(entry->frame);
    free(entry);
}

void json_forget_stacks(struct json_reader *reader)
{
    hash_destroy(reader->stacks, read_stack_destroy);
    hash_destroy(reader->frames, read_frame_destroy);
}
