/* Why one worker seems to grow. Suspicions of one cause, in workers of one role, make a finding. */
#pragma once

#include "user/model/snapshot.h"

/* What the rate and the stack rest on, from the firmest down. */
enum basis {
    BASIS_LEDGER, /* every block was seen */
    BASIS_WINDOW, /* the kernel's rate, and the blocks that outlived a window */
    BASIS_PAGES,  /* the kernel's rate, and sampled pages */
    BASIS_KERNEL, /* the kernel's or the driver's figure alone */
};

struct suspicion {
    enum finding_kind kind;
    bool has_place;
    struct site_place place;
    uint64_t line;       /* as in a group's id; 0 without a stack */
    struct stack *stack; /* may be NULL */
    enum basis basis;
    bool estimated;

    double rate;
    double seconds; /* that it has held for */
    double period;
    double share; /* BASIS_PAGES: of the growth, that this line's pages account for */
    int64_t bytes;
    int64_t count;
    curve history;

    double kernel_rate;     /* of the memory that it is part of */
    double pinned_rate;     /* the part of `rate` that is freed heap between its blocks */
    bool is_untouched;      /* it takes address space, but is not resident */
    bool has_unknown_frees; /* so a cache that turns over could pass for it */
    bool java_heap_is_flat;
    struct pool_reading pool; /* if the place is in one */
};

typedef VEC(struct suspicion) suspicion_list;

/* A worker, living or not, as findings need it. */
struct suspect {
    struct worker_picture *picture;
    suspicion_list suspicions;
    bool is_proven;  /* by a long enough life, rather than by the end of a short one */
    bool knows_heap; /* it was traced, or had a window */
    bool wants_heap;
    int64_t growth; /* from its start-up to its exit */
};

typedef VEC(const struct suspect *) suspect_list;

void suspicions_free(suspicion_list *suspicions);

/* Leaves it empty. */
void suspect_clear(struct suspect *suspect);

bool suspicions_match(const struct suspicion *left, const struct suspicion *right);

/* The suspect's one that matches, or NULL. */
const struct suspicion *suspect_find(const struct suspect *suspect, const struct suspicion *like);

bool suspect_is_running(const struct suspect *suspect);

/* Whether it was named for want of the heap's ledger or a window, which would say more. */
bool suspicion_is_stopgap(const struct suspect *suspect, const struct suspicion *suspicion);
