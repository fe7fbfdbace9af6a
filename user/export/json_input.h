/*
 * JSON text, taken apart piece by piece. One jansson tree of a whole report would take ten
 * times its size, so large arrays are split here and jansson parses one element at a time.
 *
 * The first failure sticks: it is put in `error`, and later calls do nothing.
 */
#pragma once

#include "user/base/error.h"

#include <jansson.h>

#define DEEPEST_NESTING 64

struct span {
    const char *start; /* NULL for a member that is absent */
    const char *end;
};

struct json_input {
    const char *file;
    struct span text; /* a NUL follows it */
    struct error *error;
    bool failed;
    char path[160]; /* to what is being read, as in ".workers[3].sites[0]" */
};

/* Says what is wrong with member `name` of the current object, or with that itself. */
void json_reject(struct json_input *input, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These lengthen the path, and return what json_leave() needs to undo that. */
size_t json_enter(struct json_input *input, const char *name);
size_t json_enter_element(struct json_input *input, size_t index);
void json_leave(struct json_input *input, size_t mark);

/* The one object that the text must consist of, but for a byte order mark and white space. */
struct span json_document(struct json_input *input);

/* NULL after a failure. */
json_t *json_parse(struct json_input *input, struct span value);

struct json_deferred {
    const char *name;
    struct span value;
};

/* Parses an object but for the `deferred` members, which it only finds. A NULL name ends them. */
json_t *json_parse_except(struct json_input *input, struct span object,
                          struct json_deferred *deferred);

typedef void json_span_reader(void *context, struct span element);

/* An absent or null array has no elements. */
void json_for_each_span(struct json_input *input, const struct json_deferred *array,
                        json_span_reader *read, void *context);
