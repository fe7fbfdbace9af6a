/* How closely workers are traced, and what that costs them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mode { MODE_AUTO, MODE_EXACT, MODE_LIGHT, MODES };

/* Which processes may be given the sampling gate. */
enum gate_scope {
    GATE_NOWHERE,
    GATE_AT_START, /* those of a job that memwatch has started, as they start */
    GATE_ANYWHERE,
};

struct tracing_policy {
    enum mode mode;
    double budget; /* a share of a worker's time; 0.1 is 10% */
    enum gate_scope gate_scope;
    uint64_t sample_bytes; /* 0 leaves the interval to the gate */
};

/* Of the heap. */
enum tracing_state {
    TRACING_EXACT,
    TRACING_SAMPLED,
    TRACING_WINDOW, /* for a moment, because it grows */
    TRACING_PAUSED, /* it was over its budget */
    TRACING_LIGHT,  /* by the user's choice */
    TRACING_STATES,
};

struct tracing {
    enum tracing_state state;
    bool is_pinned;        /* exact at any cost, at the user's request */
    bool is_gated;         /* by the gate, which reports no free of a block that it did not take */
    uint64_t sample_bytes; /* the gate's latest interval, if the state is TRACING_SAMPLED */
    bool pools_are_paused; /* their probes were over the budget */
    double overhead;       /* the share of its last few seconds that memwatch took */
    double exact_overhead; /* that share when it was last traced exactly; 0 if it never was */

    /* If the heap's sites are what a window left: when that ended, and else 0. */
    double window_time;
    int64_t window_growth; /* of resident memory, while that window recorded */
};

/* What the model or the user would like done about a worker. */
enum tracing_wish {
    WISH_WINDOW, /* holds for a few seconds */
    WISH_PIN,
    WISH_UNPIN,
    WISH_GATE, /* for all workers, present and future */
};

/* Whether the heap's ledger is kept all the time, so that it tells what is live now. */
static inline bool tracing_is_continuous(const struct tracing *tracing)
{
    return tracing->state == TRACING_EXACT || tracing->state == TRACING_SAMPLED;
}

/* Two standard deviations, widened where they rest on few samples. */
double sampling_error(double variance, double samples);

const char *mode_name(enum mode mode);
const char *tracing_state_name(enum tracing_state state);
