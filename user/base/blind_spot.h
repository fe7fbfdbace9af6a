/* What memwatch could not see. Each kind has its name and wording in blind_spot.c. */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* From the gravest to the most ordinary, which is the order in which they are shown. */
enum blind_kind {
    BLIND_NO_ALLOCATOR,
    BLIND_HIDDEN_ALLOCATOR,
    BLIND_FOREIGN_CODE,
    BLIND_GO_HEAP,
    BLIND_PROBE_FAILED,
    BLIND_UNREADABLE_FILE,
    BLIND_POOL_NOT_FOUND,
    BLIND_POOL_NOT_HOOKED,
    BLIND_POOL_IMPLAUSIBLE,
    BLIND_POOL_FREES_UNMATCHED,
    BLIND_POOL_RESULTS_MISSED,
    BLIND_CALLS_LOST,
    BLIND_BLOCKS_LOST,
    BLIND_BLOCKS_SAMPLED,
    BLIND_STACKS_LOST,
    BLIND_EVENTS_LOST,
    BLIND_WORKER_TABLE_FULL,
    BLIND_POOLS_NOT_TRACED,
    BLIND_GATE_REFUSED,
    BLIND_HEAP_NOT_TRACED,
    BLIND_HEAP_SAMPLED,
    BLIND_MAPPINGS_LOST,
    BLIND_CALLS_UNREADABLE,
    BLIND_CUDA_UNSIZED,
    BLIND_CUDA_RESET_UNSURE,
    BLIND_RUNTIME_UNKNOWN,
    BLIND_PROBE_GAP,
    BLIND_WORKER_MISSED,
    BLIND_WORKERS_FORGOTTEN,
    BLIND_EVENTS_FORGOTTEN,
    BLIND_WORKERS_FOLDED,
    BLIND_SITES_FOLDED,
    BLIND_LEFT_OUT,
    BLIND_NEWER_REPORT,
    BLIND_TABLES_PENDING,
    BLIND_INCOMPLETE_STACKS,
    BLIND_UNKNOWN_FREES,
    BLIND_ATTACH_GAP,
    BLIND_LATE_ATTACH,
    BLIND_KINDS,
};

struct blind_spot {
    enum blind_kind kind;
    uint64_t count;
    char *detail; /* which file, what error; may be NULL */
};

typedef VEC(struct blind_spot) blind_spot_list;

/* Adds to the spot with this kind and detail, making it if need be. A count of 0 adds nothing. */
void blind_spots_add(blind_spot_list *spots, enum blind_kind kind, uint64_t count,
                     const char *detail);
void blind_spots_add_all(blind_spot_list *spots, const blind_spot_list *more);
void blind_spots_free(blind_spot_list *spots);

const char *blind_kind_name(enum blind_kind kind);

/* Whether totals may be wrong by a lot, so that the user should be told at once. */
bool blind_kind_is_grave(enum blind_kind kind);

/* Those that are grave, or leave undone what the user asked for. */
bool blind_kind_is_warned_of(enum blind_kind kind);

/* One sentence with the cause and, where there is one, the remedy. The caller frees it. */
char *blind_spot_summary(const struct blind_spot *spot);
