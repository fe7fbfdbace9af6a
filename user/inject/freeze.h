/*
 * Stops every thread of a process for a moment, with ptrace. After an action they are let go only
 * by the end of the thread that stopped them, so a memwatch that is killed does just the same.
 */
#pragma once

#include "user/base/vec.h"
#include "user/inject/outcome.h"

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

/* As waitid() gives them. Any other stop is for a signal. */
enum {
    INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
    SYSCALL_STOP = SIGTRAP | 0x80,
    NO_STOP = -1,
    THREAD_GONE = -2,
};

struct frozen_thread {
    pid_t id;
    int stop;
    struct user_regs_struct registers;
};

struct freeze {
    VEC(struct frozen_thread) threads;
    int memory;
};

typedef enum outcome freeze_action(struct freeze *freeze, void *context, struct error *error);

/*
 * Runs `action` while all threads are stopped. `is_held` says that the process has one
 * thread, which the caller has stopped after a system call; it then stays so.
 */
enum outcome freeze_run(pid_t pid, bool is_held, freeze_action *action, void *context,
                        struct error *error);

/* Says why a process is not to be stopped, as far as that shows without trying. */
enum outcome freeze_check(pid_t thread, struct error *error);

/* The thread's next stop; NO_STOP if it sleeps instead. A signal that it stops for stays due. */
int freeze_await(pid_t thread, double since);

/* These reach code too. A write of that changes the process's own copy, never the file. */
bool freeze_read(const struct freeze *freeze, uint64_t address, void *bytes, size_t size);
bool freeze_write(const struct freeze *freeze, uint64_t address, const void *bytes, size_t size);
