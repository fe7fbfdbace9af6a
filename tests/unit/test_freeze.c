/* A process must not notice a freeze that is given up because one of its threads is late. */
#include "tests/unit/unit.h"

#include "user/inject/freeze.h"
#include "user/proc/process.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MILLISECOND_NS = 1000000, MOST_TRIES = 5, ROUNDS_OF_SIGNALS = 20 };

/* What the target's two threads tell the test. */
struct news {
    atomic_int late_thread; /* -1 if it can't be made late */
    atomic_int failure_of_call;
    atomic_bool went_on_first;
    atomic_long signals_sent, signals_handled;
    atomic_bool is_over;
};

static struct news *told;
static int wake_up[2];

/* The kernel's struct sched_attr, which older C libraries lack. */
struct schedule {
    uint32_t size, policy;
    uint64_t flags, niceness_and_priority, runtime, deadline, period;
};

/* Woken after its deadline, it gets no processor until its next period, as if starved. */
static void *sleep_on_a_ration(void *unused)
{
    struct schedule ration = {sizeof(ration), SCHED_DEADLINE, .runtime = 10UL * MILLISECOND_NS,
                              .deadline = 20UL * MILLISECOND_NS, .period = 1500UL * MILLISECOND_NS};
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);

    epoll_ctl(epoll, EPOLL_CTL_ADD, wake_up[0], &event);
    told->late_thread = syscall(SYS_sched_setattr, 0, &ration, 0) == 0 ? gettid() : -1;
    if (epoll_wait(epoll, &event, 1, -1) < 0)
        told->failure_of_call = errno;
    return NULL;
}

/* Until its child has ended, nothing but a kill wakes it. */
static void *sleep_in_vfork(void *unused)
{
    told->late_thread = gettid();
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0)
        _exit((int)read(wake_up[0], &(char){0}, 1));
    wait(NULL);
    return NULL;
}

static bool is_traced(pid_t thread)
{
    struct process_status status;

    return process_read_status(thread, &status) && status.tracer != 0;
}

static void see_who_goes_on_first(void)
{
    if (is_traced(told->late_thread) && !is_traced(gettid()) && is_traced(told->late_thread))
        told->went_on_first = true;
    usleep(1000);
}

static void count_signal(int number)
{
    told->signals_handled++;
}

static void send_a_signal(void)
{
    told->signals_sent += syscall(SYS_tgkill, getpid(), gettid(), SIGUSR1) == 0;
}

static _Noreturn void be_the_target(void *(*late)(void *), void (*prompt)(void))
{
    pthread_t thread;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(wake_up[1]);
    signal(SIGUSR1, count_signal);
    pthread_create(&thread, NULL, late, NULL);
    while (!told->is_over)
        prompt();
    pthread_join(thread, NULL);
    _exit(0);
}

/* The main thread calls `prompt` again and again. */
static pid_t start_target(void *(*late)(void *), void (*prompt)(void))
{
    told = mmap(NULL, sizeof(*told), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(pipe(wake_up), 0);
    pid_t pid = fork();
    if (pid == 0)
        be_the_target(late, prompt);
    close(wake_up[0]);
    while (told->late_thread == 0)
        usleep(1000);
    return pid;
}

static void end_target(pid_t pid)
{
    int status;

    /* An event that came first would hide the call's failure. */
    for (struct process_status late;
         process_read_status(told->late_thread, &late) && late.state == 'R';)
        usleep(1000);
    told->is_over = true;
    close(wake_up[1]);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static enum outcome do_nothing(struct freeze *freeze, void *context, struct error *error)
{
    return OUTCOME_DONE;
}

static void freeze_until_given_up(pid_t pid)
{
    enum outcome outcome = OUTCOME_DONE;
    struct error error = {0};

    for (int tries = 0; outcome == OUTCOME_DONE && tries < MOST_TRIES; tries++) {
        usleep(40000);
        outcome = freeze_run(pid, false, do_nothing, NULL, &error);
    }
    assert_int_equal(outcome, OUTCOME_NOT_NOW);
    assert_non_null(strstr(error.message, "does not stop"));
}

static void a_late_threads_call_resumes_and_the_others_do_not_wait(void **state)
{
    pid_t pid = start_target(sleep_on_a_ration, see_who_goes_on_first);
    bool may_ration = told->late_thread > 0; /* only root may */

    if (may_ration)
        freeze_until_given_up(pid);
    end_target(pid);
    if (!may_ration)
        skip();
    assert_int_equal(told->failure_of_call, 0);
    assert_true(told->went_on_first);
}

static void no_signal_is_lost_beside_a_thread_that_never_stops(void **state)
{
    pid_t pid = start_target(sleep_in_vfork, send_a_signal);

    for (int round = 0; round < ROUNDS_OF_SIGNALS; round++)
        freeze_until_given_up(pid);
    end_target(pid);
    assert_true(told->signals_sent > 0);
    assert_int_equal(told->signals_handled, told->signals_sent);
}

RUN_TESTS(TEST(a_late_threads_call_resumes_and_the_others_do_not_wait),
          TEST(no_signal_is_lost_beside_a_thread_that_never_stops))
