/* Loads the BPF programs, and knows what this kernel can do. */
#pragma once

#include "bpf/abi/ledger.h"
#include "bpf/abi/worker.h"
#include "user/base/error.h"

#include <stdint.h>

struct kernel_sizes {
    uint32_t first_block_table;
    uint32_t site_slots;
};

enum uprobe_program { PROGRAM_HEAP_ENTRY, PROGRAM_HEAP_RETURN, PROGRAM_RECORDER, UPROBE_PROGRAMS };

/* Descriptors and shared memory, so that the rest of the tracer needn't know the skeleton. */
struct kernel {
    struct memwatch_bpf *skeleton;
    struct {
        int workers, worker_events;
        int layouts, regions, unwind_tables, unwind_pages;
        int runtimes, code_numbers, new_codes;
        int blocks, overflow_blocks, site_slots, site_totals, free_slots, new_sites;
        int recipes, call_records, memory_records;
    } maps;
    struct worker_globals *worker_globals;
    struct ledger_globals *ledger_globals;

    int perf[UPROBE_PROGRAMS];
    int multi[UPROBE_PROGRAMS];
    int steer_worker;
    bool has_multi;
    bool return_probes_break_seccomp;
};

/* Also attaches the tracepoints, which ignore every process until it is put in `workers`. */
bool kernel_load(struct kernel *kernel, struct kernel_sizes sizes, struct error *error);

/* Takes a zeroed struct, too. */
void kernel_unload(struct kernel *kernel);

/* Changes how a worker is traced. One that has exited is ignored. */
void kernel_steer(const struct kernel *kernel, const struct steering *steering);

/* Adds to a map that grows on demand, which can fail for a moment while the kernel refills. */
bool kernel_map_put(int map, const void *key, const void *value);

/* Whether, in this kernel release, a seccomp filter can kill a process at a return probe. */
bool kernel_release_breaks_seccomp(const char *release);

#define SECCOMP_HAZARD                                                          \
    "this kernel's return probes would crash a process that is under seccomp; " \
    "upgrade to Linux 6.12.14, 6.13.3 or later"
