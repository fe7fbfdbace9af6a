/*
 * A picture of which files a process has mapped as code. Forked
 * workers share it until they differ.
 */
#pragma once

#include "user/base/blind_spot.h"
#include "user/trace/modules.h"

struct placement {
    struct module *module;
    uint64_t bias; /* what is added to its ELF addresses */
};

struct layout {
    struct layout_ref ref;
    module_list modules;
    VEC(struct placement) placements; /* a file can have several, or none */
    uint64_t gate;                    /* the address of this release's gate, or 0 */
    bool may_be_hooked;               /* something goes by the gate's name */
    blind_spot_list problems;         /* with files that have no module */
    unsigned users;
    double unused_since;
};

/* Owns all layouts. Not thread-safe. */
struct layouts {
    const struct kernel *kernel;
    struct modules *modules;
    VEC(struct layout *) all;
    uint32_t last_id;
};

/* Reads /proc and gives the regions to the kernel. Retained; NULL if the process is gone. */
struct layout *layouts_read(struct layouts *layouts, pid_t thread, uint32_t code_epoch);

bool layout_has(const struct layout *layout, const struct module *module);

struct layout *layout_retain(struct layout *layout);

/* Takes NULL. */
void layout_release(struct layout *layout);

/* Makes the unwinder use `layout` for an address space; or, with NULL, none. */
void layouts_publish(struct layouts *layouts, uint32_t space, const struct layout *layout);

/* Deletes the layouts that no BPF program can still be reading. */
void layouts_trim(struct layouts *layouts);

void layouts_free(struct layouts *layouts);
