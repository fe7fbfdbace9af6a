/* Loops whose speed tells what memwatch costs them. Times are the thread's own, in microseconds. */
#include "tests/growth/paced.h"

#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, MAPPED_BYTES = 1 << 20, BATCH = 1000, SLICE_MICROSECONDS = 20000 };

static long microseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* About half a microsecond, so that the loop makes two million allocations a second. */
static void work(void)
{
    unsigned long state = 1;

    for (int i = 0; i < 350; i++) {
        state = state * 3 + 1;
        __asm__ volatile("" : "+r"(state) : : "memory");
        state ^= state >> 7;
    }
}

FRAME static void keep_record(void)
{
    touched(100);
}

/* For each 20 ms or so of its own time, says how many batches it did, and in exactly how long. */
static void allocate(char **arguments)
{
    long end = microseconds_on(CLOCK_MONOTONIC) + number_from(arguments[0]) * 1000000;

    while (microseconds_on(CLOCK_MONOTONIC) < end) {
        long start = microseconds_on(CLOCK_THREAD_CPUTIME_ID);
        long batches = 0;
        long spent = 0;

        for (; spent < SLICE_MICROSECONDS; batches++) {
            for (int i = 0; i < BATCH; i++) {
                free(keep(malloc(16 + (size_t)i % 64 * 16)));
                work();
            }
            if (strcmp(arguments[1], "leaky") == 0)
                keep_record();
            spent = microseconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
        }
        tell("batches", batches);
        tell("spent", spent);
    }
}

static void call_kernel(char **arguments)
{
    for (long left = number_from(arguments[0]); left > 0; left--)
        syscall(SYS_getppid);
}

static void fault(char **arguments)
{
    for (long left = number_from(arguments[0]); left > 0; left -= MAPPED_BYTES / PAGE) {
        char *memory = mmap(NULL, MAPPED_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (long offset = 0; offset < MAPPED_BYTES; offset += PAGE)
            memory[offset] = 1;
        munmap(keep(memory), MAPPED_BYTES);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"allocate", allocate}, {"syscalls", call_kernel}, {"faults", fault}, {NULL, NULL}};

    return play_scenario(SCENARIOS, argv);
}
