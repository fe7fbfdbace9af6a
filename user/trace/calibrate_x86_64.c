#include "user/trace/calibrate.h"

#include "user/base/clock.h"
#include "user/proc/maps.h"

#include <fcntl.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

enum { BATCHES = 5, CALLS_IN_BATCH = 30 };

/* Those of an AMD EPYC VM, which are high ones. */
enum { TYPICAL_EMULATED_NS = 1400, TYPICAL_STEPPED_NS = 5200, TYPICAL_RETURN_NS = 700 };

/* The best batch runs from warm caches, as a job's calls do not. */
static const double COLD_CACHE_FACTOR = 1.2;

void calibrate_emulated(void);
void calibrate_stepped(void);
void calibrate_returning(void);

/* The kernel emulates a push, and must single-step a move. */
__asm__(".pushsection .text\n"
        "calibrate_emulated: push %rbp; pop %rbp; ret\n"
        "calibrate_stepped: mov %rdi, %rax; ret\n"
        "calibrate_returning: push %rbp; pop %rbp; ret\n"
        ".popsection");

static void plan_probe(struct probe_list *list, const code_mapping_list *mappings,
                       void (*function)(void))
{
    uint64_t address = (uintptr_t)function;

    vec_for_each (mapping, mappings) {
        if (address < mapping->start || address >= mapping->end)
            continue;
        vec_push(&list->offsets, address - mapping->start + mapping->file_offset);
        vec_push(&list->cookies, 0);
    }
}

static uint32_t nanoseconds_for(void (*function)(void))
{
    double best = INFINITY;

    for (int batch = 0; batch < BATCHES; batch++) {
        double start = clock_now();

        for (int call = 0; call < CALLS_IN_BATCH; call++)
            function();
        best = fmin(best, clock_now() - start);
    }
    return (uint32_t)fmin(best / CALLS_IN_BATCH * 1e9 * COLD_CACHE_FACTOR, INT32_MAX);
}

static void measure(struct worker_globals *globals, bool has_return_probe)
{
    globals->emulated_ns = nanoseconds_for(calibrate_emulated);
    globals->stepped_ns = nanoseconds_for(calibrate_stepped);
    globals->return_ns = globals->emulated_ns;
    if (has_return_probe) {
        uint32_t both = nanoseconds_for(calibrate_returning);
        globals->return_ns = both - MIN(both, globals->emulated_ns);
    }
}

void calibrate_traps(const struct kernel *kernel, struct job_pool *closer)
{
    AUTO_CLOSE int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct link_target self = {getpid(), getpid(), program};
    bool has_return_probe = !kernel->return_probes_break_seccomp;
    code_mapping_list mappings = {0};
    struct probe_plan plan = {0};
    link_list links = {0};

    kernel->worker_globals->emulated_ns = TYPICAL_EMULATED_NS;
    kernel->worker_globals->stepped_ns = TYPICAL_STEPPED_NS;
    kernel->worker_globals->return_ns = TYPICAL_RETURN_NS;
    maps_read_code(getpid(), &mappings);
    plan_probe(&plan.groups[PROBES_HEAP_ENTRIES], &mappings, calibrate_emulated);
    plan_probe(&plan.groups[PROBES_HEAP_ENTRIES], &mappings, calibrate_stepped);
    if (has_return_probe)
        plan_probe(&plan.groups[PROBES_HEAP_URETPROBES], &mappings, calibrate_returning);
    if (links_attach(kernel, &plan, LINKS_ALLOCATIONS, self, &links) && links.count > 0)
        measure(kernel->worker_globals, has_return_probe);
    links_close(&links, closer);
    probe_plan_free(&plan);
    maps_free(&mappings);
}
