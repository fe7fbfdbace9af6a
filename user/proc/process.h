/*
 * What /proc says of a process. `thread` is any of its live threads: once the
 * leader has exited, the process's own entry shows no memory any more.
 */
#pragma once

#include "user/base/error.h"
#include "user/base/vec.h"

#include <stdint.h>
#include <sys/types.h>

typedef VEC(pid_t) pid_list;

struct process_status {
    pid_t pid; /* of the process, even where a thread was asked about */
    pid_t ppid;
    bool is_kernel_thread;
    bool is_exiting; /* or a zombie; said of the one thread */
    bool is_fork;    /* it has not exec'd since; true of any thread but the leader */
    bool has_seccomp;
    bool has_shadow_stack;
    char state; /* as ps shows it */
    pid_t tracer;
};

bool process_read_status(pid_t thread, struct process_status *status);

/* Whether `pid` names a process that memwatch can watch. */
bool process_check_watchable(pid_t pid, struct error *error);

/* As after vfork, until the exec. */
bool process_shares_parents_memory(pid_t pid);

/* Appends its threads, oldest first. */
void process_list_threads(pid_t pid, pid_list *threads);

/* The leader if it lives, or else another live thread; 0 if there is none. */
pid_t process_find_live_thread(pid_t pid);

/* The arguments, joined by spaces; NULL if they can't be read. The caller frees the result. */
char *process_read_command(pid_t thread);

/* The end of its `brk` heap, to within a page; 0 if it is gone. */
uint64_t process_read_break(pid_t thread);

/* How many seconds the thread has waited for a processor, and run; 0 if the kernel does not tell.
 */
double process_read_waiting_time(pid_t thread);
double process_read_running_time(pid_t thread);

/* Appends the PID of each process whose parent is among `parents`. */
void process_list_children(const pid_list *parents, pid_list *children);

/* The inode of memwatch's PID namespace; 0 for the initial one. */
uint32_t process_own_pid_namespace(void);

/* Whether /proc numbers processes as memwatch's own system calls do. */
bool process_check_procfs(struct error *error);
