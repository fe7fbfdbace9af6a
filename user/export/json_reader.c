#include "user/export/json_reader.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

static const uint64_t LARGEST_MAGNITUDE = (uint64_t)1 << 60;
static const double LARGEST_REAL = 1e12;

static json_t *member(struct json_reader *reader, json_t *object, const char *name)
{
    json_t *value = reader->input.failed ? NULL : json_object_get(object, name);

    return json_is_null(value) ? NULL : value;
}

/* Returns `value`, or NULL if it is not as expected. */
static json_t *expect(struct json_reader *reader, json_t *value, const char *name, bool is_right,
                      const char *expected)
{
    static const char *const TYPES[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a fraction", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null",
    };

    if (!value || is_right)
        return value;
    json_reject(&reader->input, name, "has the wrong type: it should be %s, not %s", expected,
                TYPES[json_typeof(value)]);
    return NULL;
}

void json_require(struct json_reader *reader, json_t *object, ...)
{
    va_list names;

    expect(reader, object, NULL, json_is_object(object), "an object");
    va_start(names, object);
    for (const char *name; (name = va_arg(names, const char *));) {
        if (!member(reader, object, name))
            json_reject(&reader->input, name, "is missing");
    }
    va_end(names);
}

json_t *json_get_object(struct json_reader *reader, json_t *object, const char *name)
{
    json_t *value = member(reader, object, name);

    return expect(reader, value, name, json_is_object(value), "an object");
}

static json_t *json_get_array(struct json_reader *reader, json_t *object, const char *name)
{
    json_t *value = member(reader, object, name);

    return expect(reader, value, name, json_is_array(value), "an array");
}

const char *json_get_text(struct json_reader *reader, json_t *object, const char *name)
{
    json_t *value = member(reader, object, name);

    return json_string_value(expect(reader, value, name, json_is_string(value), "a string"));
}

bool json_get_flag(struct json_reader *reader, json_t *object, const char *name)
{
    json_t *value = member(reader, object, name);

    value = expect(reader, value, name, json_is_boolean(value), "true or false");
    return json_is_true(value);
}

/* Tools that hold all numbers as doubles write 1e+17 and 5.0 for integers. */
static int64_t to_integer(struct json_reader *reader, json_t *value, const char *name)
{
    double real = json_real_value(value);

    if (!json_is_real(value) || real != floor(real))
        return json_integer_value(
            expect(reader, value, name, json_is_integer(value), "an integer"));
    if (fabs(real) < (double)INT64_MAX)
        return (int64_t)real;
    return real > 0 ? INT64_MAX : INT64_MIN;
}

int64_t json_get_integer(struct json_reader *reader, json_t *object, const char *name)
{
    return to_integer(reader, member(reader, object, name), name);
}

static uint64_t magnitude_of(int64_t size)
{
    return size < 0 ? -(uint64_t)size : (uint64_t)size;
}

static bool admit(struct json_reader *reader, const char *name, uint64_t magnitude)
{
    if (magnitude > LARGEST_MAGNITUDE - reader->magnitude)
        json_reject(&reader->input, name, "is too large: all sizes together are limited to 1 EiB");
    else
        reader->magnitude += magnitude;
    return !reader->input.failed;
}

int64_t json_get_size(struct json_reader *reader, json_t *object, const char *name)
{
    int64_t size = json_get_integer(reader, object, name);

    return admit(reader, name, magnitude_of(size)) ? size : 0;
}

static int64_t get_amount(struct json_reader *reader, json_t *object, const char *name)
{
    int64_t amount = json_get_size(reader, object, name);

    if (amount < 0)
        json_reject(&reader->input, name, "is negative");
    return MAX(amount, 0);
}

static int to_int(struct json_reader *reader, json_t *value, const char *name, int least)
{
    int64_t number = to_integer(reader, value, name);

    if (number >= least && number <= INT_MAX)
        return (int)number;
    json_reject(&reader->input, name, "should be from %d to %d", least, INT_MAX);
    return 0;
}

int json_get_int(struct json_reader *reader, json_t *object, const char *name, int least)
{
    return to_int(reader, member(reader, object, name), name, least);
}

static double to_real(struct json_reader *reader, json_t *value, const char *name, double absent)
{
    if (!expect(reader, value, name, json_is_number(value), "a number"))
        return absent;
    if (json_number_value(value) >= 0 && json_number_value(value) <= LARGEST_REAL)
        return json_number_value(value);
    json_reject(&reader->input, name, "should be from 0 to %g", LARGEST_REAL);
    return absent;
}

void json_note_unknown(struct json_reader *reader, const char *name, const char *text)
{
    if (text && reader->unknown_names++ == 0)
        snprintf(reader->first_unknown, sizeof(reader->first_unknown), "such as %s \"%.30s\"", name,
                 text);
}

unsigned json_get_name(struct json_reader *reader, json_t *object, const char *name,
                       const struct vocabulary *vocabulary)
{
    const char *text = json_get_text(reader, object, name);

    for (unsigned value = 0; text && value < vocabulary->count; value++) {
        if (strcmp(text, vocabulary->name_of(value)) == 0)
            return value;
    }
    json_note_unknown(reader, name, text);
    return text ? vocabulary->fallback : 0;
}

static double get_date(struct json_reader *reader, json_t *object, const char *name)
{
    const char *text = json_get_text(reader, object, name);
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%d", &parts) : NULL;

    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%T", &parts) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest = rest ? strptime(rest, "%z", &parts) : NULL;
    if (rest && !*rest) {
        double offset = (double)parts.tm_gmtoff;
        return fmax((double)timegm(&parts) - offset, 0);
    }
    if (text)
        json_reject(&reader->input, name, "should be a time such as 2026-01-31T04:00:00Z");
    return 0;
}

static struct curve_point to_point(struct json_reader *reader, json_t *pair, const char *name)
{
    if (json_array_size(pair) < 2)
        json_reject(&reader->input, name, "has the wrong type: its points are [seconds, bytes]");
    return (struct curve_point){to_real(reader, json_array_get(pair, 0), name, 0),
                                to_integer(reader, json_array_get(pair, 1), name)};
}

/* A later release may keep more points than this one shows. Each then stands for several. */
static void get_curve(struct json_reader *reader, json_t *object, const char *name, curve *points)
{
    json_t *array = json_get_array(reader, object, name);
    size_t stride = howmany(json_array_size(array), MOST_CURVE_POINTS);
    uint64_t largest = 0;

    for (size_t i = 0; i < json_array_size(array); i++) {
        struct curve_point point = to_point(reader, json_array_get(array, i), name);

        if (i > 0 && point.time < vec_last(points)->time)
            json_reject(&reader->input, name, "should have its oldest point first");
        if (i % stride != 0)
            point.bytes = MAX(point.bytes, points->items[points->count - 1].bytes);
        points->count -= i % stride != 0;
        vec_push(points, point);
        largest = MAX(largest, magnitude_of(point.bytes));
    }
    admit(reader, name, largest);
}

static void get_texts(struct json_reader *reader, json_t *object, const char *name, text_list *list)
{
    json_t *array = json_get_array(reader, object, name);

    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *text = json_array_get(array, i);

        if (expect(reader, text, name, json_is_string(text), "strings"))
            vec_push(list, must_strdup(json_string_value(text)));
    }
}

static void get_pids(struct json_reader *reader, json_t *object, const char *name,
                     finding_pid_list *pids)
{
    json_t *array = json_get_array(reader, object, name);

    for (size_t i = 0; i < json_array_size(array); i++)
        vec_push(pids, to_int(reader, json_array_get(array, i), name, 0));
}

static double get_real(struct json_reader *reader, json_t *object, const struct field *field)
{
    if (field->type == FIELD_DATE)
        return get_date(reader, object, field->name);

    double real = to_real(reader, member(reader, object, field->name), field->name,
                          field->type == FIELD_SECONDS_IF_EVER ? INFINITY : 0);
    return field->type == FIELD_PERCENT ? real / 100 : real;
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the tables are nested */
static void get_field(struct json_reader *reader, json_t *object, const struct field *field,
                      void *value)
{
    const char *name = field->name;

    switch (field->type) {
    case FIELD_SIZE:
        return (void)(*(int64_t *)value = json_get_size(reader, object, name));
    case FIELD_AMOUNT:
        return (void)(*(int64_t *)value = get_amount(reader, object, name));
    case FIELD_NUMBER:
        return (void)(*(int *)value = json_get_int(reader, object, name, 0));
    case FIELD_FLAG:
        return (void)(*(bool *)value = json_get_flag(reader, object, name));
    case FIELD_SECONDS:
    case FIELD_SECONDS_IF_ANY:
    case FIELD_SECONDS_IF_EVER:
    case FIELD_DATE:
    case FIELD_PERCENT:
        return (void)(*(double *)value = get_real(reader, object, field));
    case FIELD_TEXT:
        return (void)(*(char **)value = must_strdup(json_get_text(reader, object, name) ?: ""));
    case FIELD_TEXTS:
        return get_texts(reader, object, name, value);
    case FIELD_PIDS:
        return get_pids(reader, object, name, value);
    case FIELD_NAME:
        return (void)(*(unsigned *)value = json_get_name(reader, object, name, field->vocabulary));
    case FIELD_CURVE:
        return get_curve(reader, object, name, value);
    case FIELD_LIMIT:
        return (void)json_get_fields_of(reader, object, name, LIMIT_FIELDS, value);
    case FIELD_STACK:
        return (void)(*(struct stack **)value = json_get_stack(reader, object, name));
    case FIELD_OBJECT:
        return (void)json_get_fields_of(reader, object, name, field->members, value);
    }
}

void json_get_fields(struct json_reader *reader, json_t *object, const struct field *fields,
                     void *record)
{
    for (const struct field *field = fields; field->name; field++)
        get_field(reader, object, field, (char *)record + field->offset);
}

json_t *json_get_fields_of(struct json_reader *reader, json_t *object, const char *name,
                           const struct field *fields, void *record)
{
    json_t *inner = json_get_object(reader, object, name);
    size_t mark = json_enter(&reader->input, name);

    json_get_fields(reader, inner, fields, record);
    json_leave(&reader->input, mark);
    return inner;
}
/* NOLINTEND(misc-no-recursion) */

void json_for_each(struct json_reader *reader, json_t *object, const char *name,
                   json_object_reader *read, void *context)
{
    json_t *array = json_get_array(reader, object, name);
    size_t array_mark = json_enter(&reader->input, name);

    for (size_t i = 0; i < json_array_size(array) && !reader->input.failed; i++) {
        json_t *element = json_array_get(array, i);
        size_t mark = json_enter_element(&reader->input, i);

        if (expect(reader, element, NULL, json_is_object(element), "an object"))
            read(reader, element, context);
        json_leave(&reader->input, mark);
    }
    json_leave(&reader->input, array_mark);
}
