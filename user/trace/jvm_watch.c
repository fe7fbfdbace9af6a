#include "user/trace/jvm_watch.h"

#include "user/proc/process.h"
#include "user/runtime/jvm_memory.h"

#include <bpf/bpf.h>

/* From the kernel's copy, so that a slow read holds no lock that a new worker needs. */
static bool find_jvm(const struct kernel *kernel, uint32_t space, struct runtime_layout *runtime)
{
    struct layout_ref layout;

    return bpf_map_lookup_elem(kernel->maps.layouts, &space, &layout) == 0 && layout.has_runtime &&
           bpf_map_lookup_elem(kernel->maps.runtimes, &layout.id, runtime) == 0 &&
           runtime->hotspot.code_heaps != 0;
}

void jvm_watch_fill(const struct kernel *kernel, struct observation *observation)
{
    vec_for_each (worker, &observation->workers) {
        struct worker_facts *facts = &worker->facts;
        struct runtime_layout runtime;

        if (facts->exit.reason == STILL_RUNNING && find_jvm(kernel, facts->space, &runtime))
            facts->jvm = jvm_memory_read(process_find_live_thread(facts->pid), &runtime.hotspot);
    }
}
