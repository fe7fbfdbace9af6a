/*
 * What the parts of the JSON export share. A report can hold millions of frames,
 * far too many for one jansson tree, so it is streamed a member at a time.
 */
#pragma once

#include "user/export/json_fields.h"

#include <stdio.h>

struct json_writer {
    FILE *out;
    bool needs_comma;
    bool needs_new_line;
    struct numbered_stack *stacks;
};

/* Each of these writes the member `name`, or an array's element if that is NULL. */
void json_begin(struct json_writer *writer, const char *name, char bracket);
void json_put_null(struct json_writer *writer, const char *name);
void json_put_flag(struct json_writer *writer, const char *name, bool flag);
void json_put_integer(struct json_writer *writer, const char *name, int64_t value);
void json_put_integer_if(struct json_writer *writer, const char *name, int64_t value, bool known);
void json_put_seconds(struct json_writer *writer, const char *name, double seconds);
void json_put_text(struct json_writer *writer, const char *name, const char *text); /* or NULL */

/* An object of `fields`; null if `record` is NULL. */
void json_put_object(struct json_writer *writer, const char *name, const struct field *fields,
                     const void *record);

void json_end(struct json_writer *writer, char bracket);

/* Starts a line before the next member or element. Returns `writer`. */
struct json_writer *json_line(struct json_writer *writer);

/* These add members to the object that is open. */
void json_put_fields(struct json_writer *writer, const struct field *fields, const void *record);
void json_put_place(struct json_writer *writer, const struct site_place *place); /* or NULL */
void json_put_pools(struct json_writer *writer, const struct worker_picture *worker);

/* Writes "stacks": all that were referred to. Call it last. */
void json_put_stacks(struct json_writer *writer);

/* The id that the stack has in this report. */
size_t json_stack_id(struct json_writer *writer, const struct stack *stack);
