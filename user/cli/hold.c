#include "user/cli/hold.h"

#include "user/base/text.h"
#include "user/base/thread.h"
#include "user/proc/maps.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* As waitid() gives them. Any other stop is for a signal. */
enum {
    EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    SYSCALL_STOP = SIGTRAP | 0x80,
    NO_STOP = -1,
};

/* The one place where hold_end() can interrupt. An exit is left for the main thread to collect. */
static int next_stop(pid_t pid)
{
    siginfo_t info = {0};
    int status;

    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    do
        status = waitid(P_PID, (id_t)pid, &info, WSTOPPED | WEXITED | WNOWAIT);
    while (status != 0 && errno == EINTR);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return status == 0 && info.si_code == CLD_TRAPPED ? info.si_status : NO_STOP;
}

static struct __ptrace_syscall_info stop_info(pid_t pid)
{
    struct __ptrace_syscall_info info = {0};

    ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), &info);
    return info;
}

/* Empty for a static program, and for musl, whose loader is its C library and so never finishes. */
static struct code_mapping find_loader(pid_t pid)
{
    struct code_mapping loader = {0};
    code_mapping_list mappings = {0};
    uint64_t entry = stop_info(pid).instruction_pointer;

    maps_read_code(pid, &mappings);
    vec_for_each (mapping, &mappings) {
        const char *name = path_basename(mapping->path);

        if (mapping->start <= entry && entry < mapping->end && text_starts_with(name, "ld-") &&
            !text_starts_with(name, "ld-musl"))
            loader = (struct code_mapping){.start = mapping->start, .end = mapping->end};
    }
    maps_free(&mappings);
    return loader;
}

/* From an exec stop. Returns the stop at which the loader is done. */
static int follow_loader(const struct hold *hold)
{
    struct code_mapping loader = find_loader(hold->pid);
    uint64_t here;

    /* The first stop is at the end of execve(), which even a static program has. */
    do {
        ptrace(PTRACE_SYSCALL, hold->pid, NULL, NULL);
        if (next_stop(hold->pid) != SYSCALL_STOP)
            break;
        struct __ptrace_syscall_info info = stop_info(hold->pid);

        here = info.instruction_pointer;
        tracer_settle(hold->tracer);
        if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
            tracer_graft_held(hold->tracer, hold->pid);
            tracer_settle(hold->tracer);
        }
    } while (next_stop(hold->pid) == SYSCALL_STOP && here >= loader.start && here < loader.end);
    return next_stop(hold->pid);
}

/* Programs that do no more than exec another. Not shells, which may stay for the whole job. */
static bool is_launcher(pid_t pid)
{
    static const char *const LAUNCHERS[] = {"env",     "nice",    "ionice", "chrt",
                                            "taskset", "numactl", "nohup",  "stdbuf"};
    AUTO_FREE char *command = process_read_command(pid);

    if (!command)
        return false;
    command[strcspn(command, " ")] = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(LAUNCHERS); i++) {
        if (strcmp(path_basename(command), LAUNCHERS[i]) == 0)
            return true;
    }
    return false;
}

/* Returns the stop at which the process is to be let go. */
static int follow_execs(const struct hold *hold)
{
    int stop = next_stop(hold->pid);

    while (stop == EXEC_STOP && is_launcher(hold->pid)) {
        ptrace(PTRACE_CONT, hold->pid, NULL, NULL);
        stop = next_stop(hold->pid);
    }
    return stop == EXEC_STOP ? follow_loader(hold) : stop;
}

static void *hold_until_loaded(void *argument)
{
    struct hold *hold = argument;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    bool is_seized =
        ptrace(PTRACE_SEIZE, hold->pid, NULL, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0;
    if (!is_seized)
        tracer_release(hold->tracer, hold->pid);
    sem_post(&hold->has_tried);
    if (!is_seized)
        return NULL;

    int stop = follow_execs(hold);
    tracer_release(hold->tracer, hold->pid);
    ptrace(PTRACE_DETACH, hold->pid, NULL, (long)(stop > 0 && stop < NSIG ? stop : 0));
    return NULL;
}

void hold_start(struct hold *hold, struct tracer *tracer, pid_t pid)
{
    *hold = (struct hold){.tracer = tracer, .pid = pid};
    sem_init(&hold->has_tried, false, 0);
    hold->has_thread = thread_start(&hold->thread, "mw-hold", hold_until_loaded, hold);
    if (hold->has_thread)
        TEMP_FAILURE_RETRY(sem_wait(&hold->has_tried));
    else
        tracer_release(tracer, pid);
}

void hold_end(struct hold *hold)
{
    if (!hold->has_thread)
        return;
    /* The kernel detaches from a process whose tracing thread ends. */
    pthread_cancel(hold->thread);
    pthread_join(hold->thread, NULL);
    hold->has_thread = false;
}
