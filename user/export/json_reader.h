/*
 * What the parts of the report's reader share. A member that is absent or null reads as zero,
 * unless it is required. After a failure everything reads as zero, so callers need not check.
 */
#pragma once

#include "user/export/json_fields.h"
#include "user/export/json_input.h"

struct json_reader {
    struct json_input input;
    struct snapshot *snapshot;
    uint64_t magnitude; /* of all sizes and counts so far, bounded so that no sum can overflow */
    struct read_stack *stacks;
    struct read_frame *frames;
    struct pool_name *pool_names;
    uint64_t unknown_names;
    char first_unknown[64];
};

/* Fails unless each of the names, which end with NULL, is a member that is not null. */
void json_require(struct json_reader *reader, json_t *object, ...) __attribute__((sentinel));

json_t *json_get_object(struct json_reader *reader, json_t *object, const char *name);
const char *json_get_text(struct json_reader *reader, json_t *object, const char *name);
bool json_get_flag(struct json_reader *reader, json_t *object, const char *name);

/* Any integer; a size or count that may be added up; and one that fits an int. */
int64_t json_get_integer(struct json_reader *reader, json_t *object, const char *name);
int64_t json_get_size(struct json_reader *reader, json_t *object, const char *name);
int json_get_int(struct json_reader *reader, json_t *object, const char *name, int least);

/* Counts a name from a later release. Takes NULL. */
void json_note_unknown(struct json_reader *reader, const char *name, const char *text);

unsigned json_get_name(struct json_reader *reader, json_t *object, const char *name,
                       const struct vocabulary *vocabulary);

/* `object` may be NULL. */
void json_get_fields(struct json_reader *reader, json_t *object, const struct field *fields,
                     void *record);

/* The same for the object that is member `name`. Returns that, or NULL. */
json_t *json_get_fields_of(struct json_reader *reader, json_t *object, const char *name,
                           const struct field *fields, void *record);

typedef void json_object_reader(struct json_reader *reader, json_t *element, void *context);
void json_for_each(struct json_reader *reader, json_t *object, const char *name,
                   json_object_reader *read, void *context);

/* False if there is no domain, or one from a later release. */
bool json_get_place(struct json_reader *reader, json_t *object, struct site_place *place);
int json_get_device(struct json_reader *reader, json_t *object);
const char *json_get_pool_name(struct json_reader *reader, json_t *object, const char *name);
void json_forget_pool_names(struct json_reader *reader);

void json_check_host(struct json_reader *reader, uint32_t host);

/* Read the stacks before whatever refers to them. */
void json_read_stack(void *context, struct span text);
void json_forget_stacks(struct json_reader *reader);

/* A new reference, or NULL. */
struct stack *json_get_stack(struct json_reader *reader, json_t *object, const char *name);

/* The context of this and of json_read_stack() is the reader. */
void json_read_worker(void *context, struct span text);

/* Call once the worker's other sites have been read. */
void json_read_pools(struct json_reader *reader, json_t *object, struct worker_picture *worker);
