/* Reads BPF's records of mappings and pages into their books, at each look. Not thread-safe. */
#pragma once

#include "user/base/observation.h"
#include "user/trace/modules.h"
#include "user/trace/spaces.h"

struct memory_recorder;

struct memory_recorder *memory_recorder_create(const struct kernel *kernel, struct modules *modules,
                                               struct error *error);

/* Takes NULL. */
void memory_recorder_destroy(struct memory_recorder *recorder);

/* Adds each worker's `mmap` and `pages` sites, and then forgets the spaces that are gone. */
void memory_recorder_report(struct memory_recorder *recorder, const struct live_spaces *live,
                            struct observation *observation);
