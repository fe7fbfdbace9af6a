#include "user/trace/layout.h"

#include "user/base/clock.h"
#include "user/base/text.h"
#include "user/inject/image.h"

#include <bpf/bpf.h>
#include <errno.h>

/* The loader reshapes a library's mapping just after making it, which can foil one reading. */
enum { READ_ATTEMPTS = 4 };

static const double GRACE_SECONDS = 0.5;

static void note_problem(struct layout *layout, const struct code_mapping *mapping, int cause)
{
    AUTO_FREE char *detail = must_format("%s: %s", path_basename(mapping->path), strerror(cause));

    blind_spots_add(&layout->problems, BLIND_UNREADABLE_FILE, 1, detail);
}

static void add_placement(struct layout *layout, struct placement placement)
{
    /* A file's code may be split over several mappings, which follow each other. */
    if (layout->placements.count > 0 &&
        memcmp(vec_last(&layout->placements), &placement, sizeof(placement)) == 0)
        return;
    vec_push(&layout->placements, placement);
    if (placement.module->plan.is_gate && layout->gate == 0)
        layout->gate = placement.bias;
}

static void add_region(struct layouts *layouts, struct layout *layout,
                       const struct code_mapping *mapping, struct module *module,
                       struct runtime_search *runtimes)
{
    uint64_t address;
    if (!elf_segments_address(&module->segments, mapping->file_offset,
                              mapping->end - mapping->start, &address))
        return;

    struct list_key key = {layout->ref.id, layout->ref.region_count};
    struct code_region region = {
        .start = mapping->start,
        .end = mapping->end,
        .bias = mapping->start - address,
        .module = module->original->id,
    };
    add_placement(layout, (struct placement){module, region.bias});
    runtime_search_add(runtimes, &module->runtime, module->name, region.bias);
    if (kernel_map_put(layouts->kernel->maps.regions, &key, &region))
        layout->ref.region_count++;
    else
        note_problem(layout, mapping, errno);
}

static void add_runtimes(struct layouts *layouts, struct layout *layout, pid_t thread,
                         const struct runtime_search *search)
{
    struct runtime_layout runtimes;

    if (!runtime_search_finish(search, thread, &runtimes, &layout->problems))
        return;
    layout->ref.has_runtime =
        kernel_map_put(layouts->kernel->maps.runtimes, &layout->ref.id, &runtimes);
    if (!layout->ref.has_runtime)
        blind_spots_add(&layout->problems, BLIND_RUNTIME_UNKNOWN, 1, strerror(errno));
}

/* False if a mapping changed while it was being read. */
static bool add_mappings(struct layouts *layouts, struct layout *layout, pid_t thread,
                         const code_mapping_list *mappings)
{
    struct runtime_search runtimes = {0};
    bool is_steady = true;

    vec_for_each (mapping, mappings) {
        struct module *module = modules_acquire(layouts->modules, thread, mapping);
        bool goes_by_gate = gate_image_is_named(path_basename(mapping->path));

        layout->may_be_hooked |= goes_by_gate;
        /* A memwatch that is killed just after mapping the gate leaves its file empty. */
        if (module && goes_by_gate && module->problem) {
            module_release(module);
        } else if (module) {
            vec_push(&layout->modules, module);
            add_region(layouts, layout, mapping, module, &runtimes);
        } else if (errno == ENOENT || errno == ESRCH) {
            is_steady = false;
        } else if (errno != EINVAL) { /* a device, which holds no symbols */
            note_problem(layout, mapping, errno);
        }
    }
    add_runtimes(layouts, layout, thread, &runtimes);
    return is_steady;
}

struct layout *layouts_read(struct layouts *layouts, pid_t thread, uint32_t code_epoch)
{
    struct layout *layout = NULL;
    bool is_steady = false;

    for (int attempt = 0; attempt < READ_ATTEMPTS && !is_steady; attempt++) {
        code_mapping_list mappings = {0};

        layout_release(layout);
        if (!maps_read_code(thread, &mappings))
            return NULL;
        layout = layout_retain(must_calloc(1, sizeof(*layout)));
        layout->ref = (struct layout_ref){.id = ++layouts->last_id, .code_epoch = code_epoch};
        vec_push(&layouts->all, layout);
        is_steady = add_mappings(layouts, layout, thread, &mappings);
        maps_free(&mappings);
    }
    return layout;
}

bool layout_has(const struct layout *layout, const struct module *module)
{
    for (size_t i = 0; i < layout->modules.count; i++) {
        if (layout->modules.items[i] == module)
            return true;
    }
    return false;
}

struct layout *layout_retain(struct layout *layout)
{
    layout->users++;
    return layout;
}

void layout_release(struct layout *layout)
{
    if (layout && --layout->users == 0)
        layout->unused_since = clock_now();
}

void layouts_publish(struct layouts *layouts, uint32_t space, const struct layout *layout)
{
    if (layout)
        kernel_map_put(layouts->kernel->maps.layouts, &space, &layout->ref);
    else
        bpf_map_delete_elem(layouts->kernel->maps.layouts, &space);
}

static void layout_destroy(struct layout *layout)
{
    vec_for_each (module, &layout->modules)
        module_release(*module);
    vec_free(&layout->modules);
    vec_free(&layout->placements);
    blind_spots_free(&layout->problems);
    free(layout);
}

void layouts_trim(struct layouts *layouts)
{
    double now = clock_now();
    size_t kept = 0;

    vec_for_each (entry, &layouts->all) {
        struct layout *layout = *entry;

        if (layout->users > 0 || now - layout->unused_since < GRACE_SECONDS) {
            layouts->all.items[kept++] = layout;
            continue;
        }
        for (struct list_key key = {layout->ref.id, 0}; key.index < layout->ref.region_count;
             key.index++)
            bpf_map_delete_elem(layouts->kernel->maps.regions, &key);
        bpf_map_delete_elem(layouts->kernel->maps.runtimes, &layout->ref.id);
        layout_destroy(layout);
    }
    layouts->all.count = kept;
}

void layouts_free(struct layouts *layouts)
{
    vec_for_each (layout, &layouts->all)
        layout_destroy(*layout);
    vec_free(&layouts->all);
}
