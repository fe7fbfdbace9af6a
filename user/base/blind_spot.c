#include "user/base/blind_spot.h"

#include "user/base/units.h"

#include <string.h>

static const struct {
    const char *name;
    const char *counted; /* what the count counts; NULL if it is not worth showing */
    const char *cause;
    const char *remedy;
} KINDS[BLIND_KINDS] = {
    [BLIND_NO_ALLOCATOR] = {"no-allocator", NULL,
                            "No known allocator was found, so only resident memory is shown",
                            "if the program is static and stripped, run a build with symbols"},
    [BLIND_HIDDEN_ALLOCATOR] = {"hidden-allocator", NULL,
                                "An allocator without symbols is built in, and is not traced",
                                "run a build with symbols, or install its debug file"},
    [BLIND_FOREIGN_CODE] = {"foreign-code", NULL,
                            "Code that is 32-bit or for another processor is not traced", NULL},
    [BLIND_GO_HEAP] = {"go-heap", NULL,
                       "Go's own heap is not traced, only what its C code allocates",
                       "profile it with runtime/pprof"},
    [BLIND_PROBE_FAILED] = {"probe-failed", NULL,
                            "Probes could not be attached, so allocations are missing", NULL},
    [BLIND_UNREADABLE_FILE] = {"unreadable-file", NULL,
                               "A mapped file could not be used, so stacks through it are cut or "
                               "unnamed and an allocator in it is not traced",
                               "check it with `readelf -a`, and reinstall or rebuild it"},
    [BLIND_POOL_NOT_FOUND] = {"pool-not-found", NULL,
                              "A --pool matches no file that is loaded so far",
                              "give its functions as `nm -C` shows them"},
    [BLIND_POOL_NOT_HOOKED] =
        {"pool-not-hooked", NULL,
         "A framework's pool can't be hooked, so its idle memory looks like any other",
         "install a build of it that has symbols, or describe it with --pool"},
    [BLIND_POOL_IMPLAUSIBLE] = {"pool-implausible", "requests",
                                "A pool was asked for impossible sizes, which are ignored",
                                "check size= in its --pool, counting `this` as arg1"},
    [BLIND_POOL_FREES_UNMATCHED] =
        {"pool-frees-unmatched", "frees",
         "None of a pool's frees has matched a block, so it may only seem to leak",
         "check ptr= and out= in its --pool"},
    [BLIND_POOL_RESULTS_MISSED] =
        {"pool-results-missed", "requests",
         "A pool's function ends in a tail call whose result can't be seen",
         "give --pool the function that it calls, or build with -fno-optimize-sibling-calls"},
    [BLIND_CALLS_LOST] =
        {"calls-lost", "calls",
         "Some CUDA or pool calls were not recorded, so their totals may be too high or too low",
         NULL},
    [BLIND_CUDA_UNSIZED] =
        {"cuda-unsized", "calls",
         "CUDA arrays and graph allocations are not counted, since their calls give no size", NULL},
    [BLIND_CUDA_RESET_UNSURE] =
        {"cuda-reset-unsure", "times",
         "A CUDA context ended or was released, and which blocks went with it had to be guessed",
         "`memwatch run` sees every context"},
    [BLIND_EVENTS_FORGOTTEN] = {"events-forgotten", "events",
                                "The oldest events were left out to bound memory", NULL},
    [BLIND_WORKERS_FOLDED] = {"workers-folded", "workers",
                              "Some workers are added up under PID 0 to bound the report's size",
                              "raise --max-report"},
    [BLIND_SITES_FOLDED] =
        {"sites-folded", "sites",
         "The smallest sites are added up as \"other\" to bound the report's size",
         "raise --max-report"},
    [BLIND_LEFT_OUT] = {"left-out", "entries",
                        "Some entries were left out to bound the report's size",
                        "raise --max-report"},
    [BLIND_NEWER_REPORT] = {"newer-report", "entries",
                            "The report has kinds of things that this release does not know",
                            "open it with a newer memwatch"},
    [BLIND_BLOCKS_LOST] =
        {"block-table-full", "blocks", "There was no room to record some blocks",
         "raise --max-blocks, unless memwatch was stopped or starved at the time"},
    [BLIND_BLOCKS_SAMPLED] =
        {"blocks-sampled", "blocks passed over",
         "Small blocks were sampled for lack of room, so their totals are "
         "estimates",
         "raise --max-blocks, unless memwatch was stopped or starved at the time"},
    [BLIND_STACKS_LOST] = {"stack-table-full", "blocks",
                           "Some blocks are counted without their stack, for lack of room",
                           "raise --max-stacks"},
    [BLIND_EVENTS_LOST] = {"events-lost", "events",
                           "memwatch fell behind the workers' forks and exits, so short-lived "
                           "ones may be missing",
                           NULL},
    [BLIND_WORKER_TABLE_FULL] = {"worker-table-full", "processes",
                                 "Some processes are not watched, since there were too many",
                                 "watch a smaller part of the tree"},
    [BLIND_POOLS_NOT_TRACED] = {"pools-not-traced", NULL,
                                "Pools are not traced, since their probes were over the budget",
                                "raise --budget, or use --mode exact"},
    [BLIND_GATE_REFUSED] = {"gate-refused", NULL,
                            "The sampling gate was not loaded, so uprobes trace the heap as far as "
                            "the budget allows",
                            NULL},
    [BLIND_HEAP_SAMPLED] = {"heap-sampled", NULL,
                            "Blocks under 1 MB were sampled, so their totals are estimates and a "
                            "small site may be missing",
                            "--mode exact traces every call"},
    [BLIND_HEAP_NOT_TRACED] = {"heap-not-traced", NULL,
                               "The heap is not traced all the time, to keep the cost down",
                               "--inject samples it cheaply, and --mode exact traces every call"},
    [BLIND_MAPPINGS_LOST] = {"mappings-lost", "records",
                             "Some mappings and pages were not recorded or had to be forgotten, so "
                             "their totals are too low",
                             NULL},
    [BLIND_CALLS_UNREADABLE] = {"calls-unreadable", "calls",
                                "The kernel could not follow some allocator calls", NULL},
    [BLIND_RUNTIME_UNKNOWN] = {"runtime-unknown", NULL,
                               "An interpreter or JVM is of a build that memwatch can't read, so "
                               "its stacks have native frames only",
                               NULL},
    [BLIND_PROBE_GAP] = {"probe-gap", "times",
                         "Probes had to move to another thread, and blocks freed meanwhile may "
                         "still be shown",
                         NULL},
    [BLIND_WORKER_MISSED] = {"worker-missed", "workers",
                             "Some workers exited before probes could be attached", NULL},
    [BLIND_WORKERS_FORGOTTEN] = {"workers-forgotten", "workers",
                                 "The smallest exited workers were left out to bound memory", NULL},
    [BLIND_TABLES_PENDING] = {"tables-pending", "files",
                              "Stacks through newly loaded files are cut until their unwind "
                              "tables are built",
                              NULL},
    [BLIND_INCOMPLETE_STACKS] = {"incomplete-stacks", "live blocks",
                                 "Some stacks are cut short; each says why", NULL},
    [BLIND_UNKNOWN_FREES] = {"unknown-frees", "frees",
                             "Blocks that were never seen allocated were freed, so a cache that "
                             "only turns over can seem to grow",
                             NULL},
    [BLIND_ATTACH_GAP] = {"attach-gap", "gaps",
                          "Allocations between a fork or a library's loading and the attaching "
                          "of probes are missing",
                          NULL},
    [BLIND_LATE_ATTACH] = {"late-attach", NULL,
                           "Blocks allocated before the probes were last attached are not shown",
                           "`memwatch run --mode exact` sees them all"},
};

static bool same_detail(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

void blind_spots_add(blind_spot_list *spots, enum blind_kind kind, uint64_t count,
                     const char *detail)
{
    if (count == 0)
        return;
    vec_for_each (spot, spots) {
        if (spot->kind == kind && same_detail(spot->detail, detail)) {
            spot->count += count;
            return;
        }
    }
    vec_push(spots, (struct blind_spot){kind, count, must_strdup(detail)});
}

void blind_spots_add_all(blind_spot_list *spots, const blind_spot_list *more)
{
    vec_for_each (spot, more)
        blind_spots_add(spots, spot->kind, spot->count, spot->detail);
}

void blind_spots_free(blind_spot_list *spots)
{
    vec_for_each (spot, spots)
        free(spot->detail);
    vec_free(spots);
}

const char *blind_kind_name(enum blind_kind kind)
{
    return KINDS[kind].name;
}

bool blind_kind_is_grave(enum blind_kind kind)
{
    return kind <= BLIND_WORKER_TABLE_FULL;
}

bool blind_kind_is_warned_of(enum blind_kind kind)
{
    return blind_kind_is_grave(kind) || kind == BLIND_GATE_REFUSED;
}

char *blind_spot_summary(const struct blind_spot *spot)
{
    const char *counted = KINDS[spot->kind].counted;
    const char *remedy = KINDS[spot->kind].remedy;
    const char *detail = spot->detail ? spot->detail : "";
    AUTO_FREE char *aside = counted
                                ? must_format("%s: %s%s%s", counted, format_count(spot->count).text,
                                              *detail ? ", " : "", detail)
                                : must_strdup(detail);

    return must_format("%s%s%s%s%s%s.", KINDS[spot->kind].cause, *aside ? " (" : "", aside,
                       *aside ? ")" : "", remedy ? "; " : "", remedy ? remedy : "");
}
