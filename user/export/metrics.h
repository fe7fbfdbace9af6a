/* A snapshot in Prometheus's text format. docs/metrics.md lists the series. */
#pragma once

#include "user/model/snapshot.h"

#include <stdio.h>

/* Further roles and pools are added up as "other". */
#define MOST_METRIC_ROLES 50
#define MOST_METRIC_POOLS 20

/* Every series has the label `watch`, which keeps apart the files of one host. */
void metrics_write(const struct snapshot *snapshot, const char *watch, FILE *out);
