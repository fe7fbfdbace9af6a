/*
 * Processes and threads that come and go. A new process waits at a
 * checkpoint before it allocates.
 */
#include "tests/workloads/workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

static FRAME void *hold_bytes(size_t size)
{
    return keep(malloc(size));
}

static void rest(void)
{
    for (;;)
        pause();
}

static void hold(char **arguments)
{
    hold_bytes((size_t)number_from(arguments[0]));
}

/* Each generation waits for the test, so they take their turns: grandchild, child, parent. */
static void generations(char **arguments)
{
    size_t size = 1000;

    while (size < 3000 && fork() == 0)
        size += 1000;
    wait(NULL);
    checkpoint("waiting");
    hold_bytes(size);
    if (size > 1000)
        _exit((int)size / 1000);
}

static void same_address(char **arguments)
{
    for (int i = 0; i < 2; i++) {
        int turn_over[2];
        char nothing;

        require(pipe(turn_over) == 0);
        if (fork() == 0) {
            checkpoint("forked");
            void *block = hold_bytes(5000);
            if (i == 1)
                free(block);
            checkpoint(i == 0 ? "kept" : "freed");
            tell("address", (long)block);
            close(turn_over[1]);
            rest();
        }
        close(turn_over[1]);
        require(read(turn_over[0], &nothing, 1) == 0);
    }
}

static void orphan(char **arguments)
{
    pid_t parent = getpid();

    if (fork() != 0)
        _exit(0);
    while (getppid() == parent)
        usleep(1000);
    if (fork() != 0)
        _exit(0);
    checkpoint("orphaned");
    hold_bytes(6000);
}

/* posix_spawn() is a vfork and an exec. */
static void spawn(char **arguments)
{
    pid_t child;

    require(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    waitpid(child, NULL, 0);
}

static void exec(char **arguments)
{
    hold_bytes(999);
    checkpoint("before-exec");
    execv(arguments[0], arguments);
}

static void *exec_in_thread(void *arguments)
{
    exec(arguments);
    return NULL;
}

static void start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, work, argument) == 0);
}

static void exec_from_thread(char **arguments)
{
    start_thread(exec_in_thread, arguments);
    rest();
}

/* Each thread outlives the one that started it, allocates, and hands on to a new one. */
static void *take_over(void *predecessor)
{
    pthread_join((pthread_t)predecessor, NULL);
    checkpoint("alone");
    free(hold_bytes(1));
    hold_bytes(8000);
    checkpoint("held");
    start_thread(take_over, (void *)pthread_self());
    return NULL;
}

static void leader_exits(char **arguments)
{
    start_thread(take_over, (void *)pthread_self());
    pthread_exit(NULL);
}

static void killed(char **arguments)
{
    hold_bytes(7000);
    kill(getpid(), (int)number_from(arguments[0]));
}

/* Arguments: how many, and the microseconds between them. */
static void fork_storm(char **arguments)
{
    for (long i = 0; i < number_from(arguments[0]); i++) {
        int status;
        pid_t child = fork();

        if (child == 0) {
            usleep(i % 2 * 3000);
            _exit(hold_bytes(100) ? 0 : 1);
        }
        require(waitpid(child, &status, 0) == child && status == 0);
        usleep((useconds_t)number_from(arguments[1]));
    }
}

static void idle_workers(char **arguments)
{
    for (long i = 0; i < number_from(arguments[0]); i++) {
        if (fork() == 0)
            rest();
    }
}

/*
 * Arguments: pairs of a library and a function in it that takes a
 * size. Each is unloaded after use.
 */
static void load(char **arguments)
{
    for (; arguments[0]; arguments += 2) {
        void *library = dlopen(arguments[0], RTLD_NOW | RTLD_LOCAL);
        require(library != NULL);
        void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(library, arguments[1]);

        checkpoint("loaded");
        keep(allocate(12345));
        checkpoint("used");
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"hold", hold},
        {"generations", generations},
        {"same-address", same_address},
        {"orphan", orphan},
        {"spawn", spawn},
        {"exec", exec},
        {"exec-from-thread", exec_from_thread},
        {"leader-exits", leader_exits},
        {"killed", killed},
        {"fork-storm", fork_storm},
        {"idle-workers", idle_workers},
        {"load", load},
        {0},
    };

    return play_scenario(SCENARIOS, argv);
}
