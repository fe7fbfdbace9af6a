/*
 * For --cgroup: finds the processes that are put into a cgroup from outside, as
 * by `docker exec`. The tracer itself follows those that its workers start.
 */
#pragma once

#include "user/proc/process.h"

struct cgroup_census {
    int cgroup;
    pid_list members; /* at the last count */
    size_t hidden;    /* members outside memwatch's PID namespace */
    double next_time; /* when to count again */
};

/* Takes the first count, which must find a process. Close it whatever the result. */
bool census_open(struct cgroup_census *census, const char *path, struct error *error);

/* False once the cgroup is empty or gone. */
bool census_take(struct cgroup_census *census);

void census_close(struct cgroup_census *census);
