#include "user/cli/cgroup_census.h"

#include "user/base/clock.h"
#include "user/proc/cgroup_members.h"

#include <math.h>

static const double SHORTEST_PERIOD = 0.1;
static const double LONGEST_PERIOD = 5;

/* A large tree of cgroups is counted less often, to keep to this share of the time. */
static const double MOST_TIME_COUNTING = 0.01;

bool census_take(struct cgroup_census *census)
{
    double start = clock_now();

    census->members.count = 0;
    census->hidden = cgroup_list_members(census->cgroup, &census->members);

    double period = (clock_now() - start) / MOST_TIME_COUNTING;
    census->next_time = clock_now() + fmin(fmax(period, SHORTEST_PERIOD), LONGEST_PERIOD);
    return census->members.count > 0;
}

bool census_open(struct cgroup_census *census, const char *path, struct error *error)
{
    *census = (struct cgroup_census){.cgroup = cgroup_open(path, error)};
    if (census->cgroup < 0)
        return false;
    if (census_take(census))
        return true;
    if (census->hidden > 0)
        return error_set(error,
                         "the processes of %s are outside memwatch's PID namespace; run memwatch "
                         "on the host, or in a container with --pid=host",
                         path);
    return error_set(error, "cgroup %s has no process; start the job first", path);
}

void census_close(struct cgroup_census *census)
{
    close_pointee(&census->cgroup);
    vec_free(&census->members);
}
