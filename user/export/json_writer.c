#include "user/export/json_writer.h"

#include "user/base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <time.h>

static FILE *start_value(struct json_writer *writer, const char *name)
{
    if (writer->needs_comma)
        fputc(',', writer->out);
    if (writer->needs_comma || writer->needs_new_line)
        fputc(writer->needs_new_line ? '\n' : ' ', writer->out);
    if (name) {
        fputc('"', writer->out);
        fputs(name, writer->out);
        fputs("\": ", writer->out);
    }
    writer->needs_comma = true;
    writer->needs_new_line = false;
    return writer->out;
}

struct json_writer *json_line(struct json_writer *writer)
{
    writer->needs_new_line = true;
    return writer;
}

void json_begin(struct json_writer *writer, const char *name, char bracket)
{
    fputc(bracket, start_value(writer, name));
    writer->needs_comma = false;
}

void json_end(struct json_writer *writer, char bracket)
{
    fputc(bracket, writer->out);
    writer->needs_comma = true;
}

void json_put_null(struct json_writer *writer, const char *name)
{
    fputs("null", start_value(writer, name));
}

void json_put_flag(struct json_writer *writer, const char *name, bool flag)
{
    fputs(flag ? "true" : "false", start_value(writer, name));
}

void json_put_integer(struct json_writer *writer, const char *name, int64_t value)
{
    fprintf(start_value(writer, name), "%" PRId64, value);
}

void json_put_integer_if(struct json_writer *writer, const char *name, int64_t value, bool known)
{
    if (known)
        json_put_integer(writer, name, value);
    else
        json_put_null(writer, name);
}

/* Whole numbers only, since printf() takes its decimal point from the locale. */
static void put_decimal(struct json_writer *writer, const char *name, double value)
{
    static const double LARGEST = 1e12;

    if (!isfinite(value)) {
        json_put_null(writer, name);
        return;
    }
    long thousandths = lround(fmin(fmax(value, 0), LARGEST) * 1000);
    fprintf(start_value(writer, name), "%ld.%03ld", thousandths / 1000, thousandths % 1000);
}

void json_put_seconds(struct json_writer *writer, const char *name, double seconds)
{
    put_decimal(writer, name, seconds);
}

static bool needs_escapes(const char *text)
{
    for (; *text; text++) {
        if (*text < ' ' || *text > '~' || *text == '"' || *text == '\\' || *text == '<')
            return true;
    }
    return false;
}

/* ASCII only and without "<", so that the text is harmless in a terminal and in a web page. */
static void put_escaped(FILE *out, const char *text)
{
    AUTO_FREE char *valid = text_to_utf8(text);
    json_auto_t *string = json_string(valid);
    AUTO_FREE char *encoded = must_exist(json_dumps(string, JSON_ENSURE_ASCII | JSON_ENCODE_ANY));

    for (const char *next = encoded; *next; next++) {
        if (*next == '\x7f' || (*next == '<' && (next[1] == '/' || next[1] == '!')))
            fprintf(out, "\\u%04X", *next);
        else
            fputc(*next, out);
    }
}

void json_put_text(struct json_writer *writer, const char *name, const char *text)
{
    if (!text)
        json_put_null(writer, name);
    else if (needs_escapes(text))
        put_escaped(start_value(writer, name), text);
    else
        fprintf(start_value(writer, name), "\"%s\"", text);
}

static void put_date(struct json_writer *writer, const char *name, double seconds)
{
    time_t moment = (time_t)seconds;
    struct tm parts;
    char text[32];

    strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&moment, &parts));
    json_put_text(writer, name, text);
}

static void put_curve(struct json_writer *writer, const char *name, const curve *points)
{
    json_begin(writer, name, '[');
    vec_for_each (point, points) {
        json_begin(writer, NULL, '[');
        json_put_seconds(writer, NULL, point->time);
        json_put_integer(writer, NULL, point->bytes);
        json_end(writer, ']');
    }
    json_end(writer, ']');
}

static void put_texts(struct json_writer *writer, const char *name, const void *list)
{
    json_begin(writer, name, '[');
    vec_for_each (text, (const text_list *)list)
        json_put_text(writer, NULL, *text);
    json_end(writer, ']');
}

static void put_pids(struct json_writer *writer, const char *name, const void *list)
{
    json_begin(writer, name, '[');
    vec_for_each (pid, (const finding_pid_list *)list)
        json_put_integer(writer, NULL, *pid);
    json_end(writer, ']');
}

static void put_stack_id(struct json_writer *writer, const char *name, const struct stack *stack)
{
    json_put_integer_if(writer, name, stack ? (int64_t)json_stack_id(writer, stack) : 0, stack);
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the tables are nested */
static void put_field(struct json_writer *writer, const struct field *field, const void *value)
{
    const char *name = field->name;
    const double *real = value;
    const struct memory_limit *limit = value;

    switch (field->type) {
    case FIELD_SIZE:
    case FIELD_AMOUNT:
        return json_put_integer(writer, name, *(const int64_t *)value);
    case FIELD_NUMBER:
        return json_put_integer(writer, name, *(const uint32_t *)value);
    case FIELD_FLAG:
        return json_put_flag(writer, name, *(const bool *)value);
    case FIELD_SECONDS:
    case FIELD_SECONDS_IF_EVER:
        return json_put_seconds(writer, name, *real);
    case FIELD_SECONDS_IF_ANY:
        return json_put_seconds(writer, name, *real > 0 ? fmax(*real, 0.001) : INFINITY);
    case FIELD_DATE:
        return put_date(writer, name, *real);
    case FIELD_PERCENT:
        return put_decimal(writer, name, *real * 100);
    case FIELD_TEXT:
        return json_put_text(writer, name, *(char *const *)value ?: "");
    case FIELD_TEXTS:
        return put_texts(writer, name, value);
    case FIELD_PIDS:
        return put_pids(writer, name, value);
    case FIELD_NAME:
        return json_put_text(writer, name, field->vocabulary->name_of(*(const unsigned *)value));
    case FIELD_CURVE:
        return put_curve(writer, name, value);
    case FIELD_LIMIT:
        return json_put_object(writer, name, LIMIT_FIELDS, limit->kind ? limit : NULL);
    case FIELD_STACK:
        return put_stack_id(writer, name, *(struct stack *const *)value);
    case FIELD_OBJECT:
        return json_put_object(writer, name, field->members, value);
    }
}

void json_put_fields(struct json_writer *writer, const struct field *fields, const void *record)
{
    for (const struct field *field = fields; field->name; field++)
        put_field(writer, field, (const char *)record + field->offset);
}

void json_put_object(struct json_writer *writer, const char *name, const struct field *fields,
                     const void *record)
{
    if (!record) {
        json_put_null(writer, name);
        return;
    }
    json_begin(writer, name, '{');
    json_put_fields(writer, fields, record);
    json_end(writer, '}');
}
/* NOLINTEND(misc-no-recursion) */

void json_put_place(struct json_writer *writer, const struct site_place *place)
{
    json_put_text(writer, "domain", place ? domain_name(place->domain) : NULL);
    json_put_text(writer, "detail", place ? domain_detail(place->domain) : NULL);
    json_put_text(writer, "pool", place ? place->pool : NULL);
    json_put_text(writer, "device", place ? device_name(place->device).text : NULL);
}
