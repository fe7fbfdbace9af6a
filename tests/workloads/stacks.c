/* Allocates from stacks of known and awkward shapes. */
#include "tests/workloads/workload.h"

#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

static inline __attribute__((always_inline)) void inlined_inner(void)
{
    keep(malloc(111)); /* mark: inner */
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
    inlined_inner(); /* mark: outer */
}

static FRAME void inlining(char **arguments)
{
    inlined_outer(); /* mark: host */
}

static FRAME void leaf(void)
{
    keep(malloc(222));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static FRAME void *recurse(long depth)
{
    return keep(depth > 1 ? recurse(depth - 1) : malloc(333));
}

static void deep(char **arguments)
{
    recurse(number_from(arguments[0]));
}

static FRAME void with_huge_frame(void)
{
    char buffer[300000];

    leaf();
    keep(buffer);
}

static FRAME void with_alloca(size_t size)
{
    void *buffer = keep(alloca(size));

    with_huge_frame();
    keep(buffer);
}

/* With an aligned local as well, gcc keeps the frame's address in memory. */
static FRAME __attribute__((force_align_arg_pointer)) void with_realigned_stack(size_t size)
{
    _Alignas(128) char aligned[128];
    void *buffer = keep(alloca(size));

    with_alloca(size);
    keep(aligned);
    keep(buffer);
}

static FRAME void in_signal_handler(int number)
{
    with_realigned_stack((size_t)number * 100);
    keep(NULL);
}

static FRAME void awkward(char **arguments)
{
    static char other_stack[1 << 20];
    struct sigaction action = {.sa_handler = in_signal_handler, .sa_flags = SA_ONSTACK};

    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof(other_stack)}, NULL);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    keep(NULL);
}

static FRAME void generated(char **arguments)
{
    static const uint8_t CALL_FIRST_ARGUMENT[] = {0x50, 0xff, 0xd7, 0x58, 0xc3};
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, CALL_FIRST_ARGUMENT, sizeof(CALL_FIRST_ARGUMENT));
    ((void (*)(void (*)(void)))code)(leaf);
    keep(NULL);
}

/* Each base-8 digit of `path` picks one of eight call sites, so each path is its own stack. */
enum { PATH_DIGITS = 7 };

/* NOLINTNEXTLINE(misc-no-recursion) */
static FRAME void *follow_path(long path, int digits, size_t size)
{
    void *block = NULL;

    if (digits == 0)
        return keep(malloc(size));
#define BRANCH(digit)                                       \
    case digit:                                             \
        block = follow_path(path / 8, digits - 1, size);    \
        __asm__ volatile("# branch " #digit : "+r"(block)); \
        break;
    switch (path % 8) {
        BRANCH(0) BRANCH(1) BRANCH(2) BRANCH(3) BRANCH(4) BRANCH(5) BRANCH(6) BRANCH(7)
    }
    return block;
}

static FRAME void keep_large_block(void)
{
    keep(malloc(1000000));
}

static void many_stacks(char **arguments)
{
    for (long path = 0; path < number_from(arguments[0]); path++)
        follow_path(path, PATH_DIGITS, 10);
    keep_large_block();
}

/* Round after round of new stacks, each freed at once but for one. */
static void passing_stacks(char **arguments)
{
    for (long path = 0;; checkpoint("round")) {
        for (long i = 0; i < number_from(arguments[0]); i++)
            free(follow_path(path++, PATH_DIGITS, 10));
        follow_path(path++, PATH_DIGITS, 77);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"inlining", inlining},
        {"deep", deep},
        {"awkward", awkward},
        {"generated", generated},
        {"many-stacks", many_stacks},
        {"passing-stacks", passing_stacks},
        {0},
    };

    return play_scenario(SCENARIOS, argv);
}
