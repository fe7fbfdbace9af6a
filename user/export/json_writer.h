/*
 * What the parts of the JSON export share. A report can hold millions of frames,
 * far too many for one jansson tree, so it is streamed one small object at a time.
 */
#pragma once

#include "user/model/snapshot.h"

#include <jansson.h>
#include <stdio.h>

struct json_writer {
    FILE *out;
    struct numbered_stack *stacks;
};

/* The id that the stack has in this report. */
size_t json_stack_id(struct json_writer *writer, const struct stack *stack);

/* Writes the elements of "stacks": all that were given an id. Call it last. */
void json_write_stacks(struct json_writer *writer);

/* Writes an object without its closing brace, so that more members can follow. Frees `members`. */
void json_open_object(FILE *out, json_t *members);

/* What goes before an array's element, so that each has its own line. */
const char *json_separator(size_t index);

json_t *json_text_or_null(const char *text);
json_t *json_integer_or_null(json_int_t value, bool is_known);

json_t *json_of_pools(struct json_writer *writer, const struct worker_picture *worker);
json_t *json_of_event(struct json_writer *writer, const struct event *event);
