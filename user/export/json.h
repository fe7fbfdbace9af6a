/* A snapshot as the JSON report, which docs/report.md describes. */
#pragma once

#include "user/model/snapshot.h"

#include <stdio.h>

/* Check `out` for errors afterwards. */
void json_write_report(const struct snapshot *snapshot, FILE *out);
