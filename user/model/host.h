/* Where a snapshot was taken, and with which settings. */
#pragma once

#include "user/base/vec.h"

#include <stdint.h>

struct host {
    char *name;
    char *kernel;
    uint32_t cpus;
    uint64_t memory_bytes;

    /* memwatch's own. */
    char *version;
    char *command_line;
    double interval;
    uint64_t max_blocks;
    uint64_t max_stacks;
};

typedef VEC(struct host) host_list;

/* "" if it is not known. */
const char *host_name_at(const host_list *hosts, uint32_t index);

void hosts_add_all(host_list *hosts, const host_list *more);
void hosts_free(host_list *hosts);
