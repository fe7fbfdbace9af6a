/* Collects samples, and writes them grouped by metric. Prometheus rejects a repeated series. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct metric {
    const char *name; /* after "memwatch_" */
    const char *help;
    bool takes_largest; /* of the samples with equal labels, which are otherwise added up */
};

/* A zeroed one is empty. */
struct metric_set {
    struct series *series;
};

/* Labels follow as name, value, name, value, and end with NULL. A value can be any text. */
void metric_add(struct metric_set *set, const struct metric *metric, double value, ...)
    __attribute__((sentinel));

/* Empties the set. Each sample's metric must be one of `metrics`. */
void metric_set_write(struct metric_set *set, const struct metric *metrics, size_t count,
                      const char *watch, FILE *out);
