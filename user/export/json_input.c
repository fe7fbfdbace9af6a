#include "user/export/json_input.h"

#include "user/base/alloc.h"
#include "user/base/text.h"

#include <stdarg.h>
#include <string.h>

static const char SPACE[] = " \t\r\n";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

void json_reject(struct json_input *input, const char *name, const char *format, ...)
{
    struct error cause;
    va_list arguments;

    if (input->failed)
        return;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof(cause.message), format, arguments);
    va_end(arguments);
    input->failed = true;
    error_set(input->error, "%s: %s%s%s %s; mend it, or use the file as memwatch wrote it",
              input->file, input->path, name ? "." : "", name ? name : "", cause.message);
}

size_t json_enter(struct json_input *input, const char *name)
{
    size_t mark = strlen(input->path);

    snprintf(input->path + mark, sizeof(input->path) - mark, ".%s", name);
    return mark;
}

size_t json_enter_element(struct json_input *input, size_t index)
{
    size_t mark = strlen(input->path);

    snprintf(input->path + mark, sizeof(input->path) - mark, "[%zu]", index);
    return mark;
}

void json_leave(struct json_input *input, size_t mark)
{
    input->path[mark] = '\0';
}

static void reject_at(struct json_input *input, const char *where, const char *cause)
{
    size_t line = 1;

    if (input->failed)
        return;
    input->failed = true;
    if (where >= input->text.end) {
        error_set(input->error,
                  "%s is truncated: it ends in the middle, after %td bytes; copy it again",
                  input->file, input->text.end - input->text.start);
        return;
    }
    for (const char *next = input->text.start; next < where; next++)
        line += *next == '\n';
    error_set(input->error, "%s, line %zu: %s; mend it, or use the file as memwatch wrote it",
              input->file, line, *where ? cause : "not valid JSON: a NUL byte");
}

static const char *skip_space(const char *next)
{
    return next + strspn(next, SPACE);
}

/* From an opening quote to just past the closing one. */
static const char *skip_string(struct json_input *input, const char *next)
{
    for (next++; *next && *next != '"' && *next != '\n'; next++)
        next += *next == '\\' && next[1];
    if (*next == '"')
        return next + 1;
    reject_at(input, next, "not valid JSON: a string is not closed");
    return next;
}

/* Only finds the end. Whether all before it is valid is for jansson to say. */
static struct span find_value(struct json_input *input, const char *start)
{
    const char *next = start;

    if (*next == '"')
        return (struct span){start, skip_string(input, next)};
    if (*next != '{' && *next != '[')
        return (struct span){start, next + strcspn(next, ",]} \t\r\n")};
    for (int depth = 0; !input->failed;) {
        if (*next == '"') {
            next = skip_string(input, next);
            continue;
        }
        if (*next == '\0')
            reject_at(input, next, NULL);
        else if ((*next == '{' || *next == '[') && ++depth > DEEPEST_NESTING)
            reject_at(input, next, "nested deeper than the limit of 64 levels");
        else if ((*next == '}' || *next == ']') && --depth == 0)
            return (struct span){start, next + 1};
        else
            next++;
    }
    return (struct span){start, next};
}

struct span json_document(struct json_input *input)
{
    const char *start = input->text.start;

    while (text_starts_with(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    start = skip_space(start);
    if (*start != '{') {
        input->failed = true;
        error_set(input->error, "%s is %s; give a file that `memwatch -o` wrote", input->file,
                  start == input->text.end ? "empty"
                                           : "not a memwatch report, which is a JSON object");
        return input->text;
    }
    struct span document = find_value(input, start);
    if (skip_space(document.end) != input->text.end)
        reject_at(input, skip_space(document.end), "more text follows the report's end");
    return document;
}

json_t *json_parse(struct json_input *input, struct span value)
{
    size_t length = value.end - value.start;
    json_error_t trouble;

    if (input->failed)
        return NULL;
    json_t *tree = json_loadb(value.start, length, JSON_DECODE_ANY, &trouble);

    /* jq rounds the largest integers up, beyond 64 bits. */
    if (!tree && json_error_code(&trouble) == json_error_numeric_overflow)
        tree = json_loadb(value.start, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &trouble);
    if (!tree) {
        bool has_nul = json_error_code(&trouble) == json_error_null_character;
        AUTO_FREE char *cause = has_nul
                                    ? must_strdup("a string has a NUL character, as no name can")
                                    : must_format("not valid JSON: %s", trouble.text);
        reject_at(input, value.start + trouble.position - (trouble.position > 0), cause);
    }
    return tree;
}

/* Moves past the opening bracket or a comma. False at `closer`, and after a failure. */
static bool has_next(struct json_input *input, const char **next, bool is_first, char closer)
{
    if (input->failed)
        return false;
    *next = skip_space(*next + is_first);
    if (**next == closer)
        return false;
    if (!is_first && **next != ',')
        reject_at(input, *next, "not valid JSON: a comma or a closing bracket is missing");
    else if (!is_first)
        *next = skip_space(*next + 1);
    return !input->failed;
}

static const char *parse_member(struct json_input *input, const char *start, json_t *members,
                                struct json_deferred *deferred)
{
    struct span name_span = find_value(input, start);
    const char *colon = skip_space(name_span.end);

    if (*start != '"' || *colon != ':') {
        reject_at(input, *start != '"' ? start : colon,
                  "not valid JSON: a quoted name and a colon are expected");
        return colon;
    }
    struct span value = find_value(input, skip_space(colon + 1));
    json_auto_t *name = json_parse(input, name_span);
    if (!name)
        return value.end;
    while (deferred->name && strcmp(deferred->name, json_string_value(name)) != 0)
        deferred++;
    if (deferred->name)
        deferred->value = value;
    else
        json_object_set_new(members, json_string_value(name), json_parse(input, value));
    return value.end;
}

json_t *json_parse_except(struct json_input *input, struct span object,
                          struct json_deferred *deferred)
{
    json_t *members = must_exist(json_object());
    const char *next = object.start;

    if (*next != '{')
        json_reject(input, NULL, "should be an object");
    for (bool is_first = true; has_next(input, &next, is_first, '}'); is_first = false)
        next = parse_member(input, next, members, deferred);
    return members;
}

void json_for_each_span(struct json_input *input, const struct json_deferred *array,
                        json_span_reader *read, void *context)
{
    const char *next = array->value.start;

    if (!next || (text_starts_with(next, "null") && array->value.end == next + strlen("null")))
        return;
    size_t array_mark = json_enter(input, array->name);
    if (*next != '[')
        json_reject(input, NULL, "should be an array");
    for (size_t i = 0; has_next(input, &next, i == 0, ']'); i++) {
        struct span element = find_value(input, next);
        size_t mark = json_enter_element(input, i);

        if (element.start == element.end)
            reject_at(input, next, "not valid JSON: a value is missing");
        if (!input->failed)
            read(context, element);
        json_leave(input, mark);
        next = element.end;
    }
    json_leave(input, array_mark);
}
