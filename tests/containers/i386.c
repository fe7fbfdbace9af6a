/* Built for 32 bits, where the numbers of x86-64's memory calls mean other things. */
#include "tests/workloads/workload.h"

enum { KEPT_BYTES = 20000000 };

static void grow(char **arguments)
{
    memset(keep(malloc(KEPT_BYTES)), 1, KEPT_BYTES);
    /* To x86-64 these are mmap and brk. Both succeed. */
    require(link(arguments[0], arguments[1]) == 0 && chdir("/") == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {{"grow", grow}, {0}};

    return play_scenario(SCENARIOS, argv);
}
