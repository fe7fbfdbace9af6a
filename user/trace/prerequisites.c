#include "user/trace/prerequisites.h"

#include "user/proc/host.h"
#include "user/proc/process.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define UPROBE_EVENTS "/sys/bus/event_source/devices/uprobe"

/* The oldest that the tests boot. */
enum { OLDEST_MAJOR = 6, OLDEST_MINOR = 1 };

enum { FEWEST_DESCRIPTORS = 128 };

static bool check_release(struct error *error)
{
    struct host_line release = host_kernel_release();

    /* If /proc hides the release, the verifier will be the judge. */
    if (!release.text[0] || getenv("MEMWATCH_ANY_KERNEL") ||
        release_is_at_least(release.text, OLDEST_MAJOR, OLDEST_MINOR, 0))
        return true;
    return error_set(error,
                     "Linux %s is too old; boot %d.%d or later, or set MEMWATCH_ANY_KERNEL=1 to "
                     "try a kernel that has BPF backported",
                     release.text, OLDEST_MAJOR, OLDEST_MINOR);
}

static bool check_privileges(struct error *error)
{
    if (!host_has_capability(CAP_SYS_ADMIN) || !host_has_capability(CAP_SYS_PTRACE))
        return error_set(error, "tracing needs root (CAP_SYS_ADMIN and CAP_SYS_PTRACE); %s",
                         geteuid() == 0 ? "run memwatch on the host, or in a --privileged container"
                                        : "run memwatch with sudo");
    return host_is_initial_user_namespace() ||
           error_set(error, "root in a user namespace, as in a rootless container, may not trace; "
                            "run memwatch as the host's root");
}

static bool check_btf(struct error *error)
{
    return access(KERNEL_BTF, R_OK) == 0 ||
           error_set(error, "the kernel has no BTF (" KERNEL_BTF " is missing); mount sysfs, or "
                            "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
}

static bool check_uprobes(struct error *error)
{
    return access(UPROBE_EVENTS, F_OK) == 0 ||
           error_set(error, "the kernel has no uprobes (" UPROBE_EVENTS " is missing); mount "
                            "sysfs, or boot a kernel built with CONFIG_UPROBE_EVENTS=y");
}

static bool check_lockdown(struct error *error)
{
    return !strstr(host_read_line("/sys/kernel/security/lockdown").text, "[confidentiality]") ||
           error_set(error, "kernel lockdown is at confidentiality, which bars BPF from reading "
                            "kernel memory; boot with lockdown=integrity");
}

/* Out of descriptors, libbpf concludes that the kernel lacks features, and blames that. */
static bool check_descriptors(struct error *error)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max >= FEWEST_DESCRIPTORS ||
           error_set(error, "%lu open files are too few to start; raise `ulimit -Hn` to %d or more",
                     limit.rlim_max, FEWEST_DESCRIPTORS);
}

const struct prerequisite PREREQUISITES[] = {
    {"kernel", check_release, "recent enough"},
    {"privileges", check_privileges, "CAP_SYS_ADMIN and CAP_SYS_PTRACE"},
    {"BTF", check_btf, KERNEL_BTF},
    {"/proc", process_check_procfs, "mounted for this PID namespace"},
    {"uprobes", check_uprobes, "built into the kernel"},
    {"lockdown", check_lockdown, "none seen that bars tracing"},
    {"open files", check_descriptors, "enough to start"},
    {0},
};

bool prerequisites_check(struct error *error)
{
    for (const struct prerequisite *row = PREREQUISITES; row->subject; row++) {
        if (!row->check(error))
            return false;
    }
    return true;
}
