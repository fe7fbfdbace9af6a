#include "user/export/json_writer.h"

#include "user/base/hash.h"
#include "user/base/text.h"

#include <inttypes.h>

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

json_t *json_text_or_null(const char *text)
{
    AUTO_FREE char *valid = text ? text_to_utf8(text) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *json_integer_or_null(json_int_t value, bool is_known)
{
    return is_known ? json_integer(value) : json_null();
}

void json_open_object(FILE *out, json_t *members)
{
    fputc('{', out);
    json_dumpf(members, out, ENCODING | JSON_EMBED);
    json_decref(members);
}

const char *json_separator(size_t index)
{
    return index > 0 ? ",\n" : "\n";
}

size_t json_stack_id(struct json_writer *writer, const struct stack *stack)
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

static json_t *frame_to_json(const struct frame *frame)
{
    const char *file = frame->file ? path_basename(frame->file) : NULL;
    AUTO_FREE char *directory =
        file > frame->file ? must_format("%.*s", (int)(file - frame->file - 1), frame->file) : NULL;

    return json_pack("{so so so so ss so so sb}", "function", json_text_or_null(frame->function),
                     "file", json_text_or_null(file), "line",
                     json_integer_or_null(frame->line, frame->line > 0), "module",
                     json_text_or_null(frame->module), "language", language_name(frame->language),
                     "directory", json_text_or_null(directory), "address",
                     json_sprintf("0x%" PRIx64, frame->address), "inlined", frame->inlined);
}

static const char *encode_frame(struct encoded_frame **cache, const struct frame *frame)
{
    struct encoded_frame *encoded;

    HASH_FIND_PTR(*cache, &frame, encoded);
    if (!encoded) {
        json_t *object = frame_to_json(frame);

        encoded = must_calloc(1, sizeof(*encoded));
        *encoded = (struct encoded_frame){frame, .text = json_dumps(object, ENCODING)};
        HASH_ADD_PTR(*cache, frame, encoded);
        json_decref(object);
    }
    return encoded->text;
}

static void encoded_frame_destroy(struct encoded_frame *encoded)
{
    free(encoded->text);
    free(encoded);
}

static void write_stack(FILE *out, struct encoded_frame **cache, size_t id,
                        const struct stack *stack)
{
    fprintf(out, "{\"id\": %zu, \"complete\": ", id);
    if (stack->cut == CUT_NONE)
        fputs("true, \"cut\": null", out);
    else
        fprintf(out, "false, \"cut\": \"%s\"", stack_cut_name(stack->cut));
    fputs(", \"frames\": [", out);
    for (size_t i = 0; i < stack->depth; i++)
        fprintf(out, "%s  %s", json_separator(i), encode_frame(cache, stack->frames[i]));
    fputs("]}", out);
}

void json_write_stacks(struct json_writer *writer)
{
    struct encoded_frame *cache = NULL;

    hash_for_each (numbered, writer->stacks) {
        fputs(json_separator(numbered->id - 1), writer->out);
        write_stack(writer->out, &cache, numbered->id, numbered->stack);
    }
    hash_destroy(cache, encoded_frame_destroy);
    hash_destroy(writer->stacks, free);
}
