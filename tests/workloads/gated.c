/* What a process may be doing when the gate is put into it, and what the gate must then see. */
#include "tests/workloads/workload.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

enum { MOST_THREADS = 64, HELD_BY_EACH = 64 };

static FRAME void *take(size_t size)
{
    return keep(malloc(size));
}

/* The pointer goes straight into the C library, past any table that a tool could patch. */
static void saved_free(char **arguments)
{
    void (*volatile give_back)(void *) = free;

    checkpoint("ready");
    void *large = take(3000000);
    void *small = take(500);
    checkpoint("taken");
    give_back(large);
    give_back(small);
}

static int wake_up[2];

static void *sleep_in_call(void *which)
{
    struct pollfd source = {wake_up[0], POLLIN, 0};
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    epoll_ctl(epoll, EPOLL_CTL_ADD, wake_up[0], &event);
    if (strcmp(which, "poll") == 0)
        require(poll(&source, 1, 3600000) == 1);
    else if (strcmp(which, "epoll") == 0)
        require(epoll_wait(epoll, &event, 1, -1) == 1);
    else if (strcmp(which, "signal") == 0)
        require(sigwaitinfo(&signals, NULL) == SIGUSR1);
    else
        require(nanosleep(&(struct timespec){.tv_sec = 3600}, NULL) == 0);
    return NULL;
}

/* A stop makes epoll_wait() and sigwaitinfo() fail with EINTR, unless somebody mends that. */
static void sleepers(char **arguments)
{
    static char *const CALLS[] = {"poll", "epoll", "signal", "nanosleep"};
    pthread_t threads[4];
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    require(pipe(wake_up) == 0);
    for (size_t i = 0; i < 4; i++)
        require(pthread_create(&threads[i], NULL, sleep_in_call, CALLS[i]) == 0);
    checkpoint("ready");
    require(write(wake_up[1], "", 1) == 1 && kill(getpid(), SIGUSR1) == 0);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* Each keeps 32 MB, untouched, among as many blocks that it frees. */
#define KEEP_OF_SIZE(size)                                     \
    static FRAME void keep_##size(void)                        \
    {                                                          \
        for (size_t kept = 0; kept < 32000000; kept += size) { \
            free(keep(malloc(size)));                          \
            keep(malloc(size));                                \
        }                                                      \
    }

KEEP_OF_SIZE(16)
KEEP_OF_SIZE(250)
KEEP_OF_SIZE(4000)
KEEP_OF_SIZE(64000)
KEEP_OF_SIZE(800000)
KEEP_OF_SIZE(16000000)

static void sizes(char **arguments)
{
    keep_16();
    keep_250();
    keep_4000();
    keep_64000();
    keep_800000();
    keep_16000000();
}

static void wait_for_success(pid_t child)
{
    int status;

    require(waitpid(child, &status, 0) == child && status == 0);
}

static void hold(char **arguments)
{
    take((size_t)number_from(arguments[0]));
}

/* A child that was there before, one that comes later, and one that execs. */
static void family(char **arguments)
{
    pid_t child = fork();

    if (child == 0) {
        checkpoint("elder");
        take(2000001);
        _exit(0);
    }
    wait_for_success(child);
    if ((child = fork()) == 0) {
        checkpoint("younger");
        take(2000002);
        checkpoint("taken");
        execle("/proc/self/exe", "gated", "hold", "2000003", NULL, (char *[]){NULL});
    }
    wait_for_success(child);
}

static void *sleep_for_ever(void *unused)
{
    while (pause() != 0)
        continue;
    return NULL;
}

/* Each exec ends threads that memwatch may just have seized. */
static FRAME void exec_often(long left)
{
    char number[16];
    pthread_t thread;

    for (int i = 0; i < 32; i++)
        require(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
    usleep((useconds_t)(left % 20 * 100));
    snprintf(number, sizeof(number), "%ld", left - 1);
    execl("/proc/self/exe", "gated", "exec-often", number, NULL);
    abort();
}

/* Spins on a stack that has another block just beneath it, until the test sends SIGUSR1. */
static volatile sig_atomic_t was_signalled;

static void note_signal(int number)
{
    was_signalled = 1;
}

static void on_small_stack(char **arguments)
{
    static char signal_stack[65536];
    static char area[4096];

    memset(area, 7, sizeof(area));
    sigaltstack(&(stack_t){signal_stack, 0, sizeof(signal_stack)}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_ONSTACK},
              NULL);
    tell("spinning", 0);
    __asm__ volatile(
        "mov %%rsp, %%rbx; mov %0, %%rsp; 1: pause; cmpl $0, (%1); je 1b; mov %%rbx, %%rsp"
        :
        : "r"(area + sizeof(area)), "r"(&was_signalled)
        : "rbx", "memory");
    for (size_t i = 0; i < sizeof(area); i++)
        require(area[i] == 7);
}

static atomic_bool is_over;
static atomic_long rounds;

static unsigned char *replace(unsigned char *old, size_t size, unsigned choice)
{
    void *block = NULL;

    if (choice % 4 == 0)
        return realloc(old, size);
    free(old);
    if (choice % 4 == 1)
        return calloc(1, size);
    if (choice % 4 == 2)
        return malloc(size);
    return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

/* Every block carries its index, so a call that goes wrong shows. */
static void *churn(void *seed)
{
    unsigned char *blocks[HELD_BY_EACH] = {0};
    unsigned state = (unsigned)(uintptr_t)seed;

    for (unsigned turn = 0; !is_over; turn++) {
        unsigned index = turn % HELD_BY_EACH;
        unsigned choice = (unsigned)rand_r(&state);

        require(!blocks[index] || blocks[index][0] == index);
        blocks[index] = replace(blocks[index], 1 + choice / 4 % (16U << choice / 64 % 10), choice);
        require(blocks[index] != NULL);
        blocks[index][0] = (unsigned char)index;
        if (turn % 1024 == 0)
            rounds++;
    }
    for (size_t i = 0; i < HELD_BY_EACH; i++)
        free(blocks[i]);
    return NULL;
}

static void ignore(int number)
{
}

static void *do_little(void *unused)
{
    free(take(100));
    return NULL;
}

static int64_t microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static atomic_long longest_pause;

/* At a real-time priority, so that it is late only when it has been stopped. */
static void *time_pauses(void *unused)
{
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){2});
    for (int64_t before = microseconds(), now; !is_over; before = now) {
        usleep(200);
        now = microseconds();
        if (now - before > longest_pause)
            longest_pause = now - before;
    }
    return NULL;
}

static void *start_threads(void *unused)
{
    for (pthread_t thread; !is_over; usleep(1000)) {
        require(pthread_create(&thread, NULL, do_little, NULL) == 0);
        pthread_join(thread, NULL);
    }
    return NULL;
}

/* With signals and threads that come and go. Answers each line with its longest pause since. */
static void storm(char **arguments)
{
    size_t count = (size_t)number_from(arguments[0]);
    pthread_t threads[MOST_THREADS + 2];
    char command;

    sigaction(SIGPROF, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    require(count <= MOST_THREADS);
    for (size_t i = 0; i < count + 2; i++) {
        void *(*work)(void *) = i < count ? churn : i == count ? time_pauses : start_threads;

        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    }
    tell("storming", 0);
    while (read(STDIN_FILENO, &command, 1) == 1 && command == '\n') {
        for (long before = rounds; rounds == before;)
            usleep(100);
        tell("alive", atomic_exchange(&longest_pause, 0));
    }
    is_over = true;
    for (size_t i = 0; i < count + 2; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"saved-free", saved_free},
        {"sleepers", sleepers},
        {"sizes", sizes},
        {"hold", hold},
        {"family", family},
        {"storm", storm},
        {"small-stack", on_small_stack},
        {0},
    };

    if (argc == 3 && strcmp(argv[1], "exec-often") == 0) {
        if (number_from(argv[2]) > 0)
            exec_often(number_from(argv[2]));
        return 0;
    }
    return play_scenario(SCENARIOS, argv);
}
