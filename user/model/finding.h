/* A conclusion about why a job grows, already in words. */
#pragma once

#include "user/base/footprint.h"
#include "user/base/place.h"
#include "user/base/stack.h"
#include "user/model/curve.h"

#include <sys/types.h>

enum finding_kind {
    FINDING_LEAK,
    FINDING_POOL_CACHE,
    FINDING_FRAGMENTATION,
    FINDING_COPY_ON_WRITE,
    FINDING_SHARED_MEMORY,
    FINDING_DELAYED_FREE,
    FINDING_UNEXPLAINED,
    FINDING_KINDS,
};

enum confidence { CONFIDENCE_LOW, CONFIDENCE_MEDIUM, CONFIDENCE_HIGH, CONFIDENCES };

typedef VEC(pid_t) finding_pid_list;
typedef VEC(char *) text_list;

/* Its texts hold names from the target, and must be made safe for wherever they go. */
struct finding {
    enum finding_kind kind;
    finding_pid_list pids; /* the living first, the fastest-growing first of all */
    uint32_t role;         /* an id among the snapshot's roles */
    bool has_place;
    struct site_place place;
    struct stack *stack; /* may be NULL */
    bool estimated;
    bool is_over; /* its workers have exited, and none has taken their place */
    bool is_hidden_by_restarts;
    int64_t bytes_per_second;
    int64_t bytes;           /* held now; for delayed-free, at the peak */
    double period;           /* of delayed-free, in seconds; else 0 */
    double seconds_to_limit; /* infinite if it is unknown, or if the limit won't be reached */
    struct memory_limit limit;
    enum confidence confidence;
    char *summary; /* one sentence */
    text_list evidence;
    char *next_step;
    curve history; /* of what grows, in the first of its workers */
    uint32_t host; /* an index among the snapshot's hosts */
};

typedef VEC(struct finding) finding_list;

/* What the findings, or their absence, amount to. */
enum verdict {
    VERDICT_TOO_EARLY,
    VERDICT_LOOKING, /* it grows, and a window is about to tell where */
    VERDICT_HEALTHY,
    VERDICT_GROWING,
    VERDICTS,
};

void findings_free(finding_list *findings);

/* Their names in reports. */
const char *finding_kind_name(enum finding_kind kind);
const char *confidence_name(enum confidence confidence);
const char *verdict_name(enum verdict verdict);
const char *limit_kind_name(enum limit_kind kind);

/* What to say in place of findings when there are none. */
const char *verdict_sentence(enum verdict verdict);
