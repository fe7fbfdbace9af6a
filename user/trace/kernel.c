#include "user/trace/kernel.h"

#include "user/base/alloc.h"
#include "user/proc/host.h"
#include "user/proc/process.h"
#include "user/trace/prerequisites.h"
#include "user/trace/uprobe_multi.h"

#include "memwatch.skel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PUT_ATTEMPTS = 20, PUT_RETRY_MICROSECONDS = 500 };

__attribute__((format(printf, 2, 0))) static int log_libbpf(enum libbpf_print_level level,
                                                            const char *format, va_list arguments)
{
    return level != LIBBPF_DEBUG && getenv("MEMWATCH_DEBUG") ? vfprintf(stderr, format, arguments)
                                                             : 0;
}

bool kernel_release_breaks_seccomp(const char *release)
{
    /*
     * From 6.11 a return probe makes a system call, which filters don't expect;
     * commit cf6cb56ef244 exempts it. By version, since a trial would be a crash.
     */
    return (release_is_at_least(release, 6, 11, 0) && !release_is_at_least(release, 6, 12, 14)) ||
           (release_is_at_least(release, 6, 13, 0) && !release_is_at_least(release, 6, 13, 3));
}

static void configure(struct memwatch_bpf *skeleton, struct kernel_sizes sizes, bool has_multi)
{
    struct bpf_program *multi[] = {skeleton->progs.heap_entry_multi,
                                   skeleton->progs.heap_return_multi,
                                   skeleton->progs.recorder_multi};

    for (size_t i = 0; i < ARRAY_SIZE(multi); i++) {
        bpf_program__set_autoload(multi[i], has_multi);
        bpf_program__set_expected_attach_type(multi[i], UPROBE_MULTI_ATTACH_TYPE);
    }
    bpf_map__set_max_entries(skeleton->maps.blocks, sizes.first_block_table);
    bpf_map__set_max_entries(skeleton->maps.site_slots, sizes.site_slots);
    bpf_map__set_max_entries(skeleton->maps.site_totals, sizes.site_slots);
    bpf_map__set_max_entries(skeleton->maps.free_slots, sizes.site_slots);
    skeleton->rodata->site_capacity = sizes.site_slots;
    skeleton->rodata->own_pid_namespace = process_own_pid_namespace();
    skeleton->bss->ledger_globals.block_capacity = sizes.first_block_table;
}

static void collect_handles(struct kernel *kernel)
{
    const struct memwatch_bpf *skeleton = kernel->skeleton;

    kernel->maps.workers = bpf_map__fd(skeleton->maps.workers);
    kernel->maps.worker_events = bpf_map__fd(skeleton->maps.worker_events);
    kernel->maps.layouts = bpf_map__fd(skeleton->maps.layouts);
    kernel->maps.regions = bpf_map__fd(skeleton->maps.regions);
    kernel->maps.unwind_tables = bpf_map__fd(skeleton->maps.unwind_tables);
    kernel->maps.unwind_pages = bpf_map__fd(skeleton->maps.unwind_pages);
    kernel->maps.runtimes = bpf_map__fd(skeleton->maps.runtimes);
    kernel->maps.code_numbers = bpf_map__fd(skeleton->maps.code_numbers);
    kernel->maps.new_codes = bpf_map__fd(skeleton->maps.new_codes);
    kernel->maps.blocks = bpf_map__fd(skeleton->maps.blocks);
    kernel->maps.overflow_blocks = bpf_map__fd(skeleton->maps.overflow_blocks);
    kernel->maps.site_slots = bpf_map__fd(skeleton->maps.site_slots);
    kernel->maps.site_totals = bpf_map__fd(skeleton->maps.site_totals);
    kernel->maps.free_slots = bpf_map__fd(skeleton->maps.free_slots);
    kernel->maps.new_sites = bpf_map__fd(skeleton->maps.new_sites);
    kernel->maps.recipes = bpf_map__fd(skeleton->maps.recipes);
    kernel->maps.call_records = bpf_map__fd(skeleton->maps.call_records);
    kernel->maps.memory_records = bpf_map__fd(skeleton->maps.memory_records);
    kernel->steer_worker = bpf_program__fd(skeleton->progs.steer_worker);
    kernel->worker_globals = &skeleton->bss->worker_globals;
    kernel->ledger_globals = &skeleton->bss->ledger_globals;
    kernel->perf[PROGRAM_HEAP_ENTRY] = bpf_program__fd(skeleton->progs.heap_entry_perf);
    kernel->perf[PROGRAM_HEAP_RETURN] = bpf_program__fd(skeleton->progs.heap_return_perf);
    kernel->perf[PROGRAM_RECORDER] = bpf_program__fd(skeleton->progs.recorder_perf);
    kernel->multi[PROGRAM_HEAP_ENTRY] = bpf_program__fd(skeleton->progs.heap_entry_multi);
    kernel->multi[PROGRAM_HEAP_RETURN] = bpf_program__fd(skeleton->progs.heap_return_multi);
    kernel->multi[PROGRAM_RECORDER] = bpf_program__fd(skeleton->progs.recorder_multi);
}

static bool explain_refusal(int cause, struct error *error)
{
    const char *remedy = "set MEMWATCH_DEBUG=1 for the verifier's reasons";

    if (cause == EPERM)
        remedy = "run memwatch as the host's root, without kernel lockdown or a seccomp filter";
    else if (cause == ENOMEM || cause == E2BIG)
        remedy = "lower --max-stacks, or raise memwatch's memory limit";
    else if (cause == EMFILE)
        remedy = "raise the limit on open files with `ulimit -n`";
    return error_set(error, "the kernel refused the BPF programs: %s; %s", strerror(cause), remedy);
}

bool kernel_load(struct kernel *kernel, struct kernel_sizes sizes, struct error *error)
{
    if (!prerequisites_check(error))
        return false;
    libbpf_set_print(log_libbpf);
    kernel->has_multi = !getenv("MEMWATCH_PERF_PROBES") && uprobe_multi_is_sound();
    kernel->return_probes_break_seccomp = kernel_release_breaks_seccomp(host_kernel_release().text);

    kernel->skeleton = memwatch_bpf__open();
    if (!kernel->skeleton)
        return explain_refusal(errno, error);
    configure(kernel->skeleton, sizes, kernel->has_multi);
    if (memwatch_bpf__load(kernel->skeleton) != 0 || memwatch_bpf__attach(kernel->skeleton) != 0)
        return explain_refusal(errno, error);
    collect_handles(kernel);
    return true;
}

void kernel_unload(struct kernel *kernel)
{
    memwatch_bpf__destroy(kernel->skeleton);
    kernel->skeleton = NULL;
}

void kernel_steer(const struct kernel *kernel, const struct steering *steering)
{
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = steering, .ctx_size_in = sizeof(*steering));

    bpf_prog_test_run_opts(kernel->steer_worker, &run);
}

bool kernel_map_put(int map, const void *key, const void *value)
{
    for (int attempt = 1; bpf_map_update_elem(map, key, value, BPF_ANY) != 0; attempt++) {
        if (errno != ENOMEM || attempt == PUT_ATTEMPTS)
            return false;
        usleep(PUT_RETRY_MICROSECONDS);
    }
    return true;
}
