#include "user/inject/freeze.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/inject/registers.h"
#include "user/proc/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A thread may sleep or work in the kernel for long. One that waits for a processor won't. */
static const double PATIENCE = 0.004;
static const double PATIENCE_WITH_WAITER = 0.25;
static const double WORK_IN_KERNEL = 0.001;
static const struct timespec POLL_PAUSE = {.tv_nsec = 15000};

/* For threads that are late, once the others have been let go. Only memwatch waits this long. */
static const double PATIENCE_WITH_LATE_SLEEPER = 0.02;
static const double PATIENCE_WITH_LATE_RUNNER = 5;
static const struct timespec LATE_POLL_PAUSE = {.tv_nsec = 250000};

enum { MOST_LISTINGS = 16, FREEZER_NICENESS = -20, REAPING_PAUSE_NS = 10000000 };

static bool is_own_thread(pid_t thread)
{
    struct process_status status;

    return !process_read_status(thread, &status) || status.pid == getpid();
}

enum outcome freeze_check(pid_t thread, struct error *error)
{
    struct process_status status;

    if (!process_read_status(thread, &status))
        return NOT_NOW(error, "it is exiting");
    if (status.tracer != 0 && !is_own_thread(status.tracer))
        return REFUSED(error, "process %d traces it", status.tracer);
    if (status.state == 'T')
        return REFUSED(error, "it is stopped");
    /* The other process's threads would run on. */
    if (process_shares_parents_memory(thread))
        return NOT_NOW(error, "it shares its memory with its parent");
    return OUTCOME_DONE;
}

/* A stop that is collected would lose its signal, should memwatch die. */
static int poll_stop(pid_t thread)
{
    siginfo_t info = {0};

    if (waitid(P_PID, (id_t)thread, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return THREAD_GONE;
    if (info.si_pid == 0)
        return NO_STOP;
    return info.si_code == CLD_TRAPPED ? info.si_status : THREAD_GONE;
}

/* A thread that is to stop does so at once, unless it is inside a system call. */
static bool works_in_kernel(pid_t thread, double *first_running_time)
{
    double running_time = process_read_running_time(thread);

    if (*first_running_time < 0)
        *first_running_time = running_time;
    return running_time - *first_running_time > WORK_IN_KERNEL;
}

/* It runs, waits for a processor, or has just stopped for memwatch. */
static bool is_awake(const struct process_status *status)
{
    return status->state == 'R' || status->state == 't';
}

int freeze_await(pid_t thread, double since)
{
    double first_running_time = -1;
    int stop = poll_stop(thread);

    for (struct process_status status; stop == NO_STOP; stop = poll_stop(thread)) {
        double waited = clock_now() - since;
        bool is_working = waited > WORK_IN_KERNEL && works_in_kernel(thread, &first_running_time);

        if (waited > PATIENCE) {
            if (!process_read_status(thread, &status) || status.is_exiting)
                return THREAD_GONE;
            if (!is_awake(&status) || is_working || waited > PATIENCE_WITH_WAITER)
                return poll_stop(thread);
        }
        nanosleep(&POLL_PAUSE, NULL);
    }
    return stop;
}

static enum outcome explain_failed_seize(pid_t thread, int cause, struct error *error)
{
    struct process_status status;

    if (!process_read_status(thread, &status) || status.is_exiting)
        return OUTCOME_DONE;
    if (status.tracer != 0 && is_own_thread(status.tracer))
        return NOT_NOW(error, "memwatch still traces it");
    if (status.tracer != 0)
        return REFUSED(error, "process %d traces it", status.tracer);
    return NOT_NOW(error, "ptrace failed: %s", strerror(cause));
}

static bool is_frozen(const struct freeze *freeze, pid_t id)
{
    vec_for_each (thread, &freeze->threads) {
        if (thread->id == id)
            return true;
    }
    return false;
}

/* Seizing stops nothing, so all are seized before the first is interrupted. */
static enum outcome seize_new_threads(pid_t pid, const struct freeze *freeze, pid_list *seized,
                                      struct error *error)
{
    enum outcome outcome = OUTCOME_DONE;
    pid_list threads = {0};

    process_list_threads(pid, &threads);
    vec_for_each (id, &threads) {
        if (outcome != OUTCOME_DONE || is_frozen(freeze, *id))
            continue;
        if (ptrace(PTRACE_SEIZE, *id, NULL, PTRACE_O_TRACESYSGOOD) == 0)
            vec_push(seized, *id);
        else
            outcome = explain_failed_seize(*id, errno, error);
    }
    vec_free(&threads);
    return outcome;
}

static void add_thread(struct freeze *freeze, pid_t id, int stop)
{
    struct frozen_thread thread = {.id = id, .stop = stop};

    if (ptrace(PTRACE_GETREGS, id, NULL, &thread.registers) != 0)
        return;
    if (registers_undo_interruption(&thread.registers))
        ptrace(PTRACE_SETREGS, id, NULL, &thread.registers);
    vec_push(&freeze->threads, thread);
}

/* A thread that stopped for a signal takes it along. */
static void release_threads(struct freeze *freeze)
{
    vec_for_each (thread, &freeze->threads) {
        long signal = thread->stop == INTERRUPT_STOP ? 0 : thread->stop;

        ptrace(PTRACE_DETACH, thread->id, NULL, signal);
    }
    freeze->threads.count = 0;
}

static bool is_stopped_by_another(int stop)
{
    return stop >> 8 == PTRACE_EVENT_STOP && stop != INTERRUPT_STOP;
}

/* Moves those that have stopped by now from `late` to `freeze`. */
static void collect_late_threads(struct freeze *freeze, pid_list *late)
{
    size_t kept = 0;

    vec_for_each (id, late) {
        int stop = poll_stop(*id);

        if (stop == NO_STOP)
            late->items[kept++] = *id;
        else if (stop != THREAD_GONE && !is_stopped_by_another(stop))
            add_thread(freeze, *id, stop);
    }
    late->count = kept;
}

static bool is_any_awake(const pid_list *threads)
{
    struct process_status status;

    vec_for_each (id, threads) {
        if (process_read_status(*id, &status) && is_awake(&status))
            return true;
    }
    return false;
}

/* An interruption can't be taken back: a late thread's call fails too, unless it is mended. */
static void see_off_late_threads(struct freeze *freeze, pid_list *late)
{
    double start = clock_now();
    double last_awake = start;

    release_threads(freeze);
    for (bool is_over = false; !is_over && late->count > 0;) {
        nanosleep(&LATE_POLL_PAUSE, NULL);
        double now = clock_now();

        if (is_any_awake(late))
            last_awake = now;
        is_over = now - last_awake > PATIENCE_WITH_LATE_SLEEPER ||
                  now - start > PATIENCE_WITH_LATE_RUNNER;
        collect_late_threads(freeze, late);
        release_threads(freeze);
    }
}

/* Even when one fails, the others' interrupted calls have to be mended. */
static enum outcome stop_threads(struct freeze *freeze, const pid_list *seized, struct error *error)
{
    enum outcome outcome = OUTCOME_DONE;
    double start = clock_now();
    pid_list late = {0};

    vec_for_each (id, seized)
        ptrace(PTRACE_INTERRUPT, *id, NULL, NULL);
    vec_for_each (id, seized) {
        int stop = freeze_await(*id, start);

        if (stop == NO_STOP)
            vec_push(&late, *id);
        else if (is_stopped_by_another(stop))
            outcome = NOT_NOW(error, "it is stopped");
        else if (stop != THREAD_GONE)
            add_thread(freeze, *id, stop);
    }
    if (late.count > 0) {
        outcome = NOT_NOW(error, "thread %d does not stop", late.items[0]);
        see_off_late_threads(freeze, &late);
    }
    vec_free(&late);
    return outcome;
}

static enum outcome stop_process(pid_t pid, struct freeze *freeze, struct error *error)
{
    for (int listing = 0; listing < MOST_LISTINGS; listing++) {
        pid_list seized = {0};
        enum outcome outcome = seize_new_threads(pid, freeze, &seized, error);
        bool has_all = seized.count == 0;

        if (outcome == OUTCOME_DONE)
            outcome = stop_threads(freeze, &seized, error);
        vec_free(&seized);
        if (outcome != OUTCOME_DONE || has_all)
            return outcome;
    }
    return NOT_NOW(error, "it keeps starting threads");
}

struct attempt {
    pid_t pid;
    freeze_action *action;
    void *context;
    struct error *error;
    struct freeze freeze;
    enum outcome outcome;
};

static enum outcome act(struct attempt *attempt)
{
    struct freeze *freeze = &attempt->freeze;
    char path[32];

    if (freeze->threads.count == 0)
        return NOT_NOW(attempt->error, "it is exiting");
    snprintf(path, sizeof(path), "/proc/%d/mem", freeze->threads.items[0].id);
    AUTO_CLOSE int memory = freeze->memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return NOT_NOW(attempt->error, "its memory can't be opened: %s", strerror(errno));
    return attempt->action(freeze, attempt->context, attempt->error);
}

static void *stop_and_act(void *argument)
{
    struct attempt *attempt = argument;

    /* The whole job waits for this thread, so nothing else should come before it. */
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        thread_set_niceness(FREEZER_NICENESS);
    attempt->outcome = stop_process(attempt->pid, &attempt->freeze, attempt->error);
    if (attempt->outcome == OUTCOME_DONE)
        attempt->outcome = act(attempt);
    return NULL;
}

/* Looks first, since waitid() would also collect a stop, and lose its signal. */
static void reap_dead_threads(pid_t pid)
{
    pid_list threads = {0};

    process_list_threads(pid, &threads);
    vec_for_each (id, &threads) {
        siginfo_t info = {0};

        waitid(P_PID, (id_t)*id, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
        if (*id != pid && info.si_pid != 0 && info.si_code != CLD_TRAPPED)
            waitid(P_PID, (id_t)*id, &info, WEXITED | WNOHANG | __WALL);
    }
    vec_free(&threads);
}

/* An exec waits until the threads that it has ended are reaped, and a seize waits for the exec. */
static void join_freezer(pthread_t freezer, pid_t pid)
{
    for (struct timespec until;; reap_dead_threads(pid)) {
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += REAPING_PAUSE_NS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (pthread_clockjoin_np(freezer, NULL, CLOCK_MONOTONIC, &until) != ETIMEDOUT)
            return;
    }
}

enum outcome freeze_run(pid_t pid, bool is_held, freeze_action *action, void *context,
                        struct error *error)
{
    struct attempt attempt = {pid, action, context, error, .outcome = OUTCOME_NOT_NOW};
    pthread_t thread;

    if (is_held) {
        add_thread(&attempt.freeze, pid, SYSCALL_STOP);
        attempt.outcome = act(&attempt);
    } else if (thread_start(&thread, "mw-freeze", stop_and_act, &attempt)) {
        join_freezer(thread, pid);
    } else {
        error_set(error, "memwatch can't start a thread: %s", strerror(errno));
    }
    vec_free(&attempt.freeze.threads);
    return attempt.outcome;
}

bool freeze_read(const struct freeze *freeze, uint64_t address, void *bytes, size_t size)
{
    return pread(freeze->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool freeze_write(const struct freeze *freeze, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(freeze->memory, bytes, size, (off_t)address) == (ssize_t)size;
}
