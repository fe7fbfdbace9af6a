#include "user/export/metric_set.h"

#include "user/base/hash.h"
#include "user/base/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_LABEL = 120 };

struct series {
    const struct metric *metric;
    char *key; /* the metric's name, then its labels, each after a comma */
    double value;
    UT_hash_handle hh;
};

static void put_label(FILE *out, const char *name, const char *value)
{
    AUTO_FREE char *start = must_format("%.*s", LONGEST_LABEL, value);
    AUTO_FREE char *safe = text_to_printable(start);

    fprintf(out, "%s=\"", name);
    for (const char *next = safe; *next; next++) {
        if (*next == '\\' || *next == '"')
            fputc('\\', out);
        fputc(*next, out);
    }
    fputc('"', out);
}

static char *key_of(const struct metric *metric, va_list labels)
{
    char *key = NULL;
    size_t length;
    FILE *out = must_exist(open_memstream(&key, &length));

    fputs(metric->name, out);
    for (const char *name; (name = va_arg(labels, const char *));) {
        fputc(',', out);
        put_label(out, name, va_arg(labels, const char *));
    }
    fclose(out);
    return key;
}

void metric_add(struct metric_set *set, const struct metric *metric, double value, ...)
{
    struct series *series;
    va_list labels;

    va_start(labels, value);
    AUTO_FREE char *key = key_of(metric, labels);
    va_end(labels);
    HASH_FIND_STR(set->series, key, series);
    if (series) {
        series->value = metric->takes_largest ? fmax(series->value, value) : series->value + value;
        return;
    }
    series = must_calloc(1, sizeof(*series));
    *series = (struct series){metric, must_strdup(key), .value = value};
    HASH_ADD_KEYPTR(hh, set->series, series->key, strlen(key), series);
}

static void write_metric(const struct metric_set *set, const struct metric *metric,
                         const char *watch, FILE *out)
{
    bool is_first = true;

    hash_for_each (series, set->series) {
        if (series->metric != metric)
            continue;
        if (is_first)
            fprintf(out, "# HELP memwatch_%s %s\n# TYPE memwatch_%s gauge\n", metric->name,
                    metric->help, metric->name);
        is_first = false;
        fprintf(out, "memwatch_%s{", metric->name);
        put_label(out, "watch", watch);
        fprintf(out, "%s} %.15g\n", series->key + strlen(metric->name), series->value);
    }
}

static void series_destroy(struct series *series)
{
    free(series->key);
    free(series);
}

void metric_set_write(struct metric_set *set, const struct metric *metrics, size_t count,
                      const char *watch, FILE *out)
{
    for (size_t i = 0; i < count; i++)
        write_metric(set, &metrics[i], watch, out);
    hash_destroy(set->series, series_destroy);
}
