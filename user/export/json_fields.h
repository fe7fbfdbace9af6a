/*
 * The report's plain members, as tables that drive both the writer and the reader.
 * A new member is a row in json_fields.c, and one in docs/report.schema.json.
 */
#pragma once

#include "user/model/snapshot.h"

#define REPORT_SCHEMA "memwatch/1"

enum field_type {
    FIELD_SIZE,   /* int64_t, of either sign */
    FIELD_AMOUNT, /* 64 bits, never negative */
    FIELD_NUMBER, /* 32 bits, never negative: a PID or an id */
    FIELD_FLAG,
    FIELD_SECONDS,
    FIELD_SECONDS_IF_ANY,  /* null for 0 */
    FIELD_SECONDS_IF_EVER, /* null for infinity */
    FIELD_DATE,            /* seconds since 1970, written as ISO 8601 */
    FIELD_PERCENT,         /* a share, in which 1 is all */
    FIELD_TEXT,
    FIELD_TEXTS,
    FIELD_PIDS,
    FIELD_NAME, /* an enum, written as its name */
    FIELD_CURVE,
    FIELD_LIMIT,
    FIELD_STACK,
    FIELD_OBJECT, /* more fields of the same struct */
};

/* The names of an enum's values. */
struct vocabulary {
    const char *(*name_of)(unsigned value);
    unsigned count;
    unsigned fallback; /* stands in for a name from a later release */
};

/* A table ends with a row that has no name. */
struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    const struct vocabulary *vocabulary;
    const struct field *members;
};

/* Of struct snapshot, and of the structs that their names say. */
extern const struct field REPORT_FIELDS[];
extern const struct field HOST_FIELDS[];
extern const struct field FINDING_FIELDS[];
extern const struct field ROLE_FIELDS[];
extern const struct field LIMIT_FIELDS[];
extern const struct field JVM_FIELDS[];
extern const struct field SITE_FIELDS[];
extern const struct field MISS_SITE_FIELDS[];
extern const struct field POOL_FIELDS[];
extern const struct field POOL_TREND_FIELDS[];
extern const struct field AMOUNT_FIELDS[];
extern const struct field EVENT_FIELDS[];
extern const struct field SPLIT_FIELDS[];

/* Of struct worker_picture. */
extern const struct field WORKER_FIELDS[];
extern const struct field RESIDENT_FIELDS[];
extern const struct field HEAP_FIELDS[];
extern const struct field GPU_FIELDS[];

extern const struct vocabulary EXIT_REASON_NAMES;
extern const struct vocabulary EVENT_KIND_NAMES;
extern const struct vocabulary TRACING_STATE_NAMES;
