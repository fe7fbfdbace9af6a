#include "user/base/text.h"
#include "user/proc/host.h"
#include "user/proc/maps.h"
#include "user/trace/checkup.h"
#include "user/trace/coverage.h"
#include "user/trace/kernel.h"
#include "user/trace/routes.h"

#include <errno.h>
#include <string.h>

struct survey {
    checkup *lines;
    pid_t thread;
    struct registry registry;
    struct modules *modules;
    uint32_t last_module;
    struct runtime_search runtimes;
    VEC(const struct pool *) pools;
    struct worker_facts facts;
    struct error gate_refusal;
};

static bool has_pool(const struct survey *survey, const struct pool *wanted)
{
    vec_for_each (pool, &survey->pools) {
        if (*pool == wanted)
            return true;
    }
    return false;
}

static void note_hook(struct survey *survey, const char *subject, const char *what,
                      const char *file)
{
    checkup_add(survey->lines, VERDICT_OK, subject, must_format("%s, in %s", what, file));
}

static void note_hooks(struct survey *survey, const struct module *module)
{
    vec_for_each (allocator, &module->plan.heap.allocators)
        note_hook(survey, "allocator", (*allocator)->name, module->name);
    vec_for_each (pool, &module->plan.pools) {
        if (has_pool(survey, *pool))
            continue;
        note_hook(survey, "pool", (*pool)->name, module->name);
        vec_push(&survey->pools, *pool);
    }
    if (module->plan.has_cuda)
        note_hook(survey, "CUDA", "allocation calls", module->name);
    survey->facts.has_cuda |= module->plan.has_cuda;
}

static void check_for_gate(struct survey *survey, struct module *module)
{
    if (routes_check_file(module, &survey->gate_refusal) && module->plan.heap.functions.count > 0 &&
        module_hooks(module)->problem)
        error_set(&survey->gate_refusal, "%s: %s", module->name, module_hooks(module)->problem);
}

static void note_gate(struct survey *survey)
{
    struct error *refusal = &survey->gate_refusal;

    if (routes_check_process(survey->thread, refusal) && !refusal->message[0])
        checkup_add(survey->lines, VERDICT_OK, "gate", must_strdup("--inject can load it"));
    else
        checkup_add(survey->lines, VERDICT_WARNING, "gate",
                    must_format("--inject would go on with uprobes (%s)", refusal->message));
}

static void survey_file(struct survey *survey, const struct code_mapping *mapping)
{
    struct module *module = modules_acquire(survey->modules, survey->thread, mapping);

    if (!module && errno != EINVAL) { /* a device, which holds no symbols */
        AUTO_FREE char *detail =
            must_format("%s: %s", path_basename(mapping->path), strerror(errno));
        blind_spots_add(&survey->facts.blind_spots, BLIND_UNREADABLE_FILE, 1, detail);
    }
    /* Ids rise, so a lower one is a file that is mapped twice. */
    if (!module || module->id <= survey->last_module)
        return;
    survey->last_module = module->id;
    note_hooks(survey, module);
    check_for_gate(survey, module);
    coverage_describe_module(module, &survey->facts);

    uint64_t address;
    if (elf_segments_address(&module->segments, mapping->file_offset, mapping->end - mapping->start,
                             &address))
        runtime_search_add(&survey->runtimes, &module->runtime, module->name,
                           mapping->start - address);
}

static void note_runtimes(struct survey *survey)
{
    const struct runtime_search *search = &survey->runtimes;
    struct runtime_layout layout;

    if (!runtime_search_finish(search, survey->thread, &layout, &survey->facts.blind_spots))
        checkup_add(survey->lines, VERDICT_OK, "runtime", must_strdup("native frames only"));
    if (layout.python.interpreters)
        note_hook(survey, "runtime", "Python", search->python.name);
    if (layout.hotspot.code_heaps)
        note_hook(survey, "runtime", "HotSpot", search->jvm.name);
}

static void note_absences(struct survey *survey)
{
    blind_spots_add(&survey->facts.blind_spots, BLIND_NO_ALLOCATOR, !survey->facts.allocators,
                    NULL);
    vec_for_each (pool, &survey->registry.pools) {
        if ((*pool)->is_users && !has_pool(survey, *pool))
            blind_spots_add(&survey->facts.blind_spots, BLIND_POOL_NOT_FOUND, 1, (*pool)->name);
    }
    if (survey->pools.count == 0)
        checkup_add(survey->lines, VERDICT_OK, "pool", must_strdup("none that can be hooked"));
    if (!survey->facts.has_cuda)
        checkup_add(survey->lines, VERDICT_OK, "CUDA", must_strdup("not loaded"));
    vec_for_each (spot, &survey->facts.blind_spots)
        checkup_add(survey->lines, VERDICT_WARNING, blind_kind_name(spot->kind),
                    blind_spot_summary(spot));
}

static void survey_code(checkup *lines, pid_t thread, const code_mapping_list *mappings,
                        const pool_spec_list *pools)
{
    struct survey survey = {.lines = lines, .thread = thread};

    registry_init(&survey.registry, pools);
    survey.modules = modules_create(NULL, &survey.registry);
    vec_for_each (mapping, mappings)
        survey_file(&survey, mapping);
    note_runtimes(&survey);
    if (survey.facts.allocators)
        note_gate(&survey);
    note_absences(&survey);
    modules_destroy(survey.modules);
    worker_facts_free(&survey.facts);
    vec_free(&survey.pools);
    registry_free(&survey.registry);
}

static bool read_code(pid_t pid, pid_t thread, code_mapping_list *mappings, struct error *error)
{
    struct stat file;

    if (!process_check_watchable(pid, error))
        return false;
    if (maps_read_code(thread, mappings) &&
        (maps_stat_file(thread, &mappings->items[0], &file) || errno == ENOENT))
        return true;
    return error_set(error, "the files that PID %d has mapped can't be read; use sudo", pid);
}

void checkup_target(checkup *lines, pid_t pid, const pool_spec_list *pools)
{
    pid_t thread = process_find_live_thread(pid);
    code_mapping_list mappings = {0};
    struct process_status status;
    struct error error;

    if (read_code(pid, thread, &mappings, &error)) {
        AUTO_FREE char *command = process_read_command(thread);

        checkup_add(lines, VERDICT_OK, "command", must_format("%.200s", command ? command : "?"));
        if (kernel_release_breaks_seccomp(host_kernel_release().text) &&
            process_read_status(thread, &status) && status.has_seccomp)
            checkup_add(lines, VERDICT_WARNING, "seccomp",
                        must_strdup("it gets no probes: " SECCOMP_HAZARD));
        survey_code(lines, thread, &mappings, pools);
    } else {
        checkup_add(lines, VERDICT_FAILURE, "process", must_strdup(error.message));
    }
    maps_free(&mappings);
}
