/* The report's stacks. */
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/export/json_writer.h"

#include <inttypes.h>

struct numbered_stack {
    uint64_t key;
    size_t id;
    const struct stack *stack;
    UT_hash_handle hh;
};

/* Stacks share most of their frames, so each is encoded once. */
struct encoded_frame {
    const struct frame *frame;
    char *text;
    size_t length;
    UT_hash_handle hh;
};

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

static void put_frame(struct json_writer *writer, const struct frame *frame)
{
    const char *file = frame->file ? path_basename(frame->file) : NULL;
    AUTO_FREE char *directory =
        file > frame->file ? must_format("%.*s", (int)(file - frame->file - 1), frame->file) : NULL;
    AUTO_FREE char *address = must_format("0x%" PRIx64, frame->address);

    json_begin(writer, NULL, '{');
    json_put_text(writer, "function", frame->function);
    json_put_text(writer, "file", file);
    json_put_integer_if(writer, "line", frame->line, frame->line > 0);
    json_put_text(writer, "module", frame->module);
    json_put_text(writer, "language", language_name(frame->language));
    json_put_text(writer, "directory", directory);
    json_put_text(writer, "address", address);
    json_put_flag(writer, "inlined", frame->inlined);
    json_end(writer, '}');
}

static const struct encoded_frame *encode_frame(struct encoded_frame **cache,
                                                const struct frame *frame)
{
    struct encoded_frame *encoded;

    HASH_FIND_PTR(*cache, &frame, encoded);
    if (encoded)
        return encoded;
    encoded = must_calloc(1, sizeof(*encoded));
    encoded->frame = frame;
    HASH_ADD_PTR(*cache, frame, encoded);

    FILE *memory = must_exist(open_memstream(&encoded->text, &encoded->length));
    put_frame(&(struct json_writer){.out = memory}, frame);
    fclose(memory);
    return encoded;
}

static void encoded_frame_destroy(struct encoded_frame *encoded)
{
    free(encoded->text);
    free(encoded);
}

static void put_stack(struct json_writer *writer, struct encoded_frame **cache, size_t id,
                      const struct stack *stack)
{
    json_begin(json_line(writer), NULL, '{');
    json_put_integer(writer, "id", (int64_t)id);
    json_put_flag(writer, "complete", stack->cut == CUT_NONE);
    json_put_text(writer, "cut", stack->cut == CUT_NONE ? NULL : stack_cut_name(stack->cut));
    json_begin(writer, "frames", '[');
    for (size_t i = 0; i < stack->depth; i++) {
        const struct encoded_frame *encoded = encode_frame(cache, stack->frames[i]);

        fputs(i > 0 ? ",\n  " : "\n  ", writer->out);
        fwrite(encoded->text, 1, encoded->length, writer->out);
    }
    json_end(writer, ']');
    json_end(writer, '}');
}

void json_put_stacks(struct json_writer *writer)
{
    struct encoded_frame *cache = NULL;

    json_begin(json_line(writer), "stacks", '[');
    hash_for_each (numbered, writer->stacks)
        put_stack(writer, &cache, numbered->id, numbered->stack);
    json_end(writer, ']');
    hash_destroy(cache, encoded_frame_destroy);
    hash_destroy(writer->stacks, free);
}
