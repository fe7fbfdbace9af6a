/* The kernel's totals for a process. `thread` is any of its live threads. */
#pragma once

#include "user/base/footprint.h"

#include <stdbool.h>
#include <sys/types.h>

/* Cheap. Sets RSS and the footprint's anonymous, swap and writable. */
bool footprint_read_counters(pid_t thread, uint64_t *rss_bytes, struct footprint *footprint);

/*
 * Both set the private bytes, and the footprint's pss and inherited. The first is
 * exact, but holds up the process's mmap calls while it walks each mapping's page
 * tables. The second estimates from a fixed number of samples, and holds up nothing.
 */
bool footprint_walk(pid_t thread, uint64_t *private_bytes, struct footprint *footprint);
bool footprint_sample(pid_t thread, uint64_t *private_bytes, struct footprint *footprint);
