#include "user/runtime/hotspot_method.h"

#include "bpf/hotspot_method.h"
#include "user/proc/memory.h"
#include "user/proc/process.h"

/* In BPF the target is implicit, so the shared code has no argument for it. */
static _Thread_local pid_t target;

static bool read_target(__u64 address, void *bytes, __u32 size)
{
    return memory_read(target, address, bytes, size);
}

void hotspot_method_read(pid_t pid, const struct hotspot_layout *layout, uint64_t method,
                         struct managed_code *code)
{
    struct code_source source = {.address = method};
    union target_block block = {0};

    target = process_find_live_thread(pid);
    if (target == 0 || !hotspot_describe(layout, &block, &source))
        return;
    for (enum code_part part = 0; part < CODE_PARTS; part++) {
        const struct code_span *span = &source.parts[part];
        AUTO_FREE void *bytes = must_calloc(span->size + 1, 1);

        if (read_target(span->address, bytes, span->size))
            managed_code_append(code, part, span->width, bytes, span->size);
    }
}
