/* How much room there is: on the host, and under a memory cgroup of either version. */
#pragma once

#include "user/base/footprint.h"

#include <stdbool.h>
#include <sys/types.h>

struct memory_limit memory_limit_of_host(void);

/* The folder of a process's memory cgroup, or NULL. The caller frees it. */
char *memory_limit_find_cgroup(pid_t thread);

/* Replaces `limit` if the cgroup, or one above it, leaves less room. */
void memory_limit_tighten(struct memory_limit *limit, const char *cgroup);
