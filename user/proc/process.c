#include "user/proc/process.h"

#include "user/base/text.h"
#include "user/base/units.h"
#include "user/proc/maps.h"
#include "user/proc/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From the kernel: task flags, and the fixed inode of the initial PID namespace. */
enum { PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };
static const ino_t INITIAL_PID_NAMESPACE = 0xeffffffc;

enum { STAT_PPID_FIELD = 4, STAT_FLAGS_FIELD = 9, STAT_FIRST_BREAK_FIELD = 47 };

/* Fields count from 1, as in proc(5). The second is the name, which can hold any character. */
static uint64_t stat_field(const struct proc_text *stat, int field)
{
    const char *cursor = strrchr(stat->text, ')');

    for (int passed = 2; cursor && passed < field; passed++)
        cursor = strchr(cursor + 1, ' ');
    return cursor ? strtoull(cursor, NULL, 10) : 0;
}

bool process_read_status(pid_t thread, struct process_status *status)
{
    struct proc_text stat;
    struct proc_text labelled;

    if (!proc_text_read_entry(thread, "stat", &stat) ||
        !proc_text_read_entry(thread, "status", &labelled))
        return false;
    uint64_t flags = stat_field(&stat, STAT_FLAGS_FIELD);
    const char *name_end = strrchr(stat.text, ')');

    *status = (struct process_status){
        .pid = (pid_t)proc_text_number(&labelled, "\nTgid:"),
        .ppid = (pid_t)stat_field(&stat, STAT_PPID_FIELD),
        .is_kernel_thread = flags & PF_KTHREAD,
        .is_fork = flags & PF_FORKNOEXEC,
        .is_exiting = flags & PF_EXITING,
        /* A very long list of groups pushes the line out of view; then assume the worst. */
        .has_seccomp = proc_text_number(&labelled, "\nSeccomp:") != 0 ||
                       labelled.length == sizeof(labelled.text) - 1,
        .has_shadow_stack = strstr(labelled.text, "\nx86_Thread_features:\tshstk"),
        .state = *(name_end && name_end[1] ? name_end + 2 : "?"),
        .tracer = (pid_t)proc_text_number(&labelled, "\nTracerPid:"),
    };
    return true;
}

bool process_check_watchable(pid_t pid, struct error *error)
{
    struct process_status status;

    if (!process_read_status(pid, &status))
        return error_set(error, "no process has PID %d; find the right one with `pgrep -af NAME`",
                         pid);
    if (status.pid == getpid())
        return error_set(error, "PID %d is memwatch itself; give the PID of the job to watch", pid);
    if (status.pid != pid)
        return error_set(error, "%d is a thread of process %d; use -p %d", pid, status.pid,
                         status.pid);
    if (status.is_kernel_thread)
        return error_set(
            error, "PID %d is a kernel thread, which has no heap; give the PID of a program", pid);
    if (process_find_live_thread(pid) == 0)
        return error_set(error,
                         "PID %d is a zombie: it has exited and its memory is gone; watch its "
                         "parent with -p %d, or start it again under `memwatch run`",
                         pid, status.ppid);
    return true;
}

static void list_numbered_entries(const char *path, pid_list *ids)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;

    for (const struct dirent *entry; (entry = readdir(directory));) {
        uint64_t id;
        if (parse_count(entry->d_name, INT_MAX, &id))
            vec_push(ids, (pid_t)id);
    }
    closedir(directory);
}

static bool thread_is_live(pid_t thread)
{
    struct proc_text stat;

    return proc_text_read_entry(thread, "stat", &stat) &&
           !(stat_field(&stat, STAT_FLAGS_FIELD) & PF_EXITING);
}

bool process_shares_parents_memory(pid_t pid)
{
    struct process_status status;

    return process_read_status(pid, &status) && status.is_fork &&
           syscall(SYS_kcmp, pid, status.ppid, KCMP_VM, 0, 0) == 0;
}

void process_list_threads(pid_t pid, pid_list *threads)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    list_numbered_entries(path, threads);
}

pid_t process_find_live_thread(pid_t pid)
{
    if (thread_is_live(pid))
        return pid;

    pid_list threads = {0};
    pid_t found = 0;

    process_list_threads(pid, &threads);
    /* Threads are listed by age, and the oldest is the likeliest to stay. */
    for (size_t i = 0; i < threads.count && found == 0; i++)
        found = thread_is_live(threads.items[i]) ? threads.items[i] : 0;
    vec_free(&threads);
    return found;
}

char *process_read_command(pid_t thread)
{
    struct proc_text arguments;

    if (!proc_text_read_entry(thread, "cmdline", &arguments))
        return NULL;
    while (arguments.length > 0 && arguments.text[arguments.length - 1] == '\0')
        arguments.length--;
    for (size_t i = 0; i < arguments.length; i++) {
        if (arguments.text[i] == '\0')
            arguments.text[i] = ' ';
    }
    return arguments.length > 0 ? must_strdup(arguments.text) : NULL;
}

static void note_heap_end(const struct area *area, void *end)
{
    if (text_starts_with(area->path, "[heap]"))
        *(uint64_t *)end = area->end;
}

uint64_t process_read_break(pid_t thread)
{
    struct proc_text stat;
    uint64_t end = 0;

    maps_visit(thread, note_heap_end, &end);
    if (end == 0 && proc_text_read_entry(thread, "stat", &stat))
        end = stat_field(&stat, STAT_FIRST_BREAK_FIELD);
    return end;
}

double process_read_waiting_time(pid_t thread)
{
    struct proc_text times;

    return proc_text_read_entry(thread, "schedstat", &times)
               ? (double)proc_text_number(&times, " ") / 1e9
               : 0;
}

double process_read_running_time(pid_t thread)
{
    struct proc_text times;

    return proc_text_read_entry(thread, "schedstat", &times) ? strtod(times.text, NULL) / 1e9 : 0;
}

static bool pid_list_contains(const pid_list *list, pid_t pid)
{
    vec_for_each (listed, list) {
        if (*listed == pid)
            return true;
    }
    return false;
}

void process_list_children(const pid_list *parents, pid_list *children)
{
    pid_list all = {0};

    if (parents->count == 0)
        return;
    /* Not /proc/PID/task/TID/children: that is optional, and skips entries when others exit. */
    list_numbered_entries("/proc", &all);
    vec_for_each (pid, &all) {
        struct proc_text stat;
        if (proc_text_read_entry(*pid, "stat", &stat) &&
            pid_list_contains(parents, (pid_t)stat_field(&stat, STAT_PPID_FIELD)))
            vec_push(children, *pid);
    }
    vec_free(&all);
}

uint32_t process_own_pid_namespace(void)
{
    struct stat namespace;

    if (stat("/proc/self/ns/pid", &namespace) != 0 || namespace.st_ino == INITIAL_PID_NAMESPACE)
        return 0;
    return (uint32_t) namespace.st_ino;
}

bool process_check_procfs(struct error *error)
{
    char target[16] = "";
    uint64_t shown = 0;

    if (readlink("/proc/self", target, sizeof(target) - 1) > 0 &&
        parse_count(target, INT_MAX, &shown) && (pid_t)shown == getpid())
        return true;
    return error_set(error, "/proc is missing or belongs to another PID namespace; mount it with "
                            "`mount -t proc proc /proc`");
}
