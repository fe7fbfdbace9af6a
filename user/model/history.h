/* Follows one address space from reading to reading, and turns each into a picture with rates. */
#pragma once

#include "user/model/growth.h"
#include "user/model/snapshot.h"
#include "user/model/trend.h"

/* The heap, CUDA memory and RSS. The first two come from ledgers. */
#define GROWING_SIZES 3
#define LEDGER_SIZES 2

/* A zeroed one is empty. */
struct history {
    struct trend_clock clock;
    struct trend heap_trend;
    struct trend rss_trend;
    struct growth growths[GROWING_SIZES];
    struct site_history *sites;
};

/* The caller releases the picture. */
struct worker_picture *history_add(struct history *history, const struct worker_reading *reading,
                                   double now);

/* Leaves it empty. */
void history_clear(struct history *history);
