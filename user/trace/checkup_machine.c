#include "user/proc/host.h"
#include "user/trace/checkup.h"
#include "user/trace/kernel.h"
#include "user/trace/prerequisites.h"
#include "user/trace/uprobe_multi.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Enough for some hundred workers, even with a descriptor for each probe. */
enum { AMPLE_DESCRIPTORS = 16384 };

static bool check_prerequisites(checkup *lines)
{
    bool are_all_met = true;

    for (const struct prerequisite *row = PREREQUISITES; row->subject; row++) {
        struct error error;
        bool is_met = row->check(&error);

        checkup_add(lines, is_met ? VERDICT_OK : VERDICT_FAILURE, row->subject,
                    must_strdup(is_met ? row->when_met : error.message));
        are_all_met &= is_met;
    }
    return are_all_met;
}

static void check_programs(checkup *lines, struct tracer_limits limits, const pool_spec_list *pools)
{
    struct error error;
    struct tracer *tracer =
        tracer_create(limits, (struct tracing_policy){MODE_EXACT, .budget = 1}, pools, &error);

    checkup_add(lines, tracer ? VERDICT_OK : VERDICT_FAILURE, "BPF",
                must_strdup(tracer ? "the kernel takes memwatch's programs" : error.message));
    tracer_destroy(tracer);
}

static void check_perf_events(checkup *lines, bool are_needed)
{
    struct perf_event_attr dummy = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(dummy), .config = PERF_COUNT_SW_DUMMY};
    AUTO_CLOSE int event =
        (int)syscall(SYS_perf_event_open, &dummy, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (event >= 0)
        checkup_add(lines, VERDICT_OK, "perf events", must_strdup("allowed"));
    else
        checkup_add(lines, are_needed ? VERDICT_FAILURE : VERDICT_WARNING, "perf events",
                    must_format("refused: %s; allow perf_event_open in memwatch's seccomp profile",
                                strerror(errno)));
}

static void check_probes(checkup *lines)
{
    bool has_multi = uprobe_multi_is_sound();

    checkup_add(lines, has_multi ? VERDICT_OK : VERDICT_WARNING, "probes",
                must_strdup(has_multi ? "uprobe_multi, which attaches at once"
                                      : "perf events, which are slow to attach and detach; "
                                        "Linux 6.6.35 and 6.10 have uprobe_multi"));
    check_perf_events(lines, !has_multi);
}

static void check_seccomp(checkup *lines)
{
    bool is_faulty = kernel_release_breaks_seccomp(host_kernel_release().text);

    checkup_add(lines, is_faulty ? VERDICT_WARNING : VERDICT_OK, "seccomp",
                must_strdup(is_faulty ? SECCOMP_HAZARD : "return probes are safe under filters"));
}

static void check_descriptors(checkup *lines)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max < AMPLE_DESCRIPTORS)
        checkup_add(lines, VERDICT_WARNING, "open files",
                    must_format("%lu are too few for hundreds of workers; raise `ulimit -Hn`",
                                limit.rlim_max));
}

void checkup_machine(checkup *lines, struct tracer_limits limits, const pool_spec_list *pools)
{
    if (check_prerequisites(lines)) {
        check_programs(lines, limits, pools);
        check_probes(lines);
        check_descriptors(lines);
    }
    check_seccomp(lines);
}
