/*
 * Decides which of a worker's probes may be on, from what they have cost. It does
 * no I/O and is handed the time. Costs are in seconds, summed over all threads.
 */
#pragma once

#include "bpf/abi/worker.h"
#include "user/base/tracing.h"

/* A worker over its budget is noticed at most this late. */
#define GOVERNOR_TICK_SECONDS 0.1

#define GOVERNOR_MEMORY_SECONDS 61

/* Totals since the start. */
struct spending {
    double costs[COST_FAMILIES];
    double waited; /* for a processor, which is none of the worker's own time; 0 if unknown */
};

/* A family that was switched off is tried again, ever more rarely. */
struct retrial {
    double due;
    double pause;
};

struct governor {
    struct tracing_policy policy;

    /* The decisions. */
    enum heap_phase heap;
    double window_time; /* when the window ended whose blocks the ledger holds; or 0 */
    bool pools_are_paused;
    bool is_pinned;

    double born; /* 0 if it was running before */
    double now;
    struct spending spending;           /* at the last tick */
    double recent_costs[COST_FAMILIES]; /* fading */
    double spent[GOVERNOR_MEMORY_SECONDS];
    double allowance;
    double over_since; /* 0 while it is within the budget */
    double overhead;
    double exact_overhead;

    double phase_start;
    double phase_cost;
    bool is_window;
    double wanted_until;
    struct retrial next_window, heap_trial, pools_trial;
};

/* Start-up that is paid again and again, as under `make`, is no short burst. Zeroed at first. */
struct newcomers {
    double debt;
    double updated;
};

/* Adds to the debt, less what time has repaid, and returns it. */
double newcomers_owe(struct newcomers *newcomers, double now, double more);

/* `newcomers` is NULL for a worker that was running before. */
void governor_init(struct governor *governor, struct tracing_policy policy,
                   struct newcomers *newcomers, double now);

void governor_tick(struct governor *governor, struct newcomers *newcomers, double now,
                   const struct spending *spending);

/* The last tick, at the worker's exit. It ends a window, and starts nothing. */
void governor_retire(struct governor *governor, struct newcomers *newcomers, double now,
                     const struct spending *spending);

void governor_wish(struct governor *governor, enum tracing_wish wish);

/* Fills in all but the window's growth. */
void governor_describe(const struct governor *governor, struct tracing *tracing);
