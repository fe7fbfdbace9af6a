/* The processes in a cgroup and in those below it, in either version of the hierarchy. */
#pragma once

#include "user/proc/process.h"

/* `path` is a cgroup's folder, or its name as /proc/PID/cgroup gives it. A descriptor, or -1. */
int cgroup_open(const char *path, struct error *error);

/*
 * Appends them, except memwatch itself; a removed cgroup has none. Returns how
 * many more there are outside memwatch's PID namespace, if the kernel tells.
 */
size_t cgroup_list_members(int cgroup, pid_list *members);
