/* Workers that are busy when they are told to be. */
#include "tests/growth/paced.h"

#include <poll.h>
#include <sys/wait.h>

enum { BLOCKS = 1000, BLOCK_BYTES = 10000 };

static void churn_until_told(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    char leave;

    tell("busy", getpid());
    while (poll(&input, 1, 0) == 0)
        churn(1000);
    require(read(STDIN_FILENO, &leave, 1) == 1);
}

FRAME static void *hold_for_a_while(void)
{
    return touched(BLOCK_BYTES);
}

FRAME static void keep_later(long number)
{
    touched(40000);
}

/* The blocks are freed while no probe is on, and their places are not used again. */
static void free_unseen(char **arguments)
{
    static void *blocks[BLOCKS];

    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = hold_for_a_while();
    checkpoint("holding");
    churn_until_told();
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    tell("freed", getpid());
    repeat(FOREVER, keep_later);
}

static void churn_and_go(void)
{
    churn(500000);
}

static void wait_as_child(void)
{
    checkpoint("forked");
}

/* After busy children a new one starts without probes, from a parent that has them. */
static void busy_children(char **arguments)
{
    for (long i = number_from(arguments[0]); i > 0; i--)
        waitpid(in_child(churn_and_go), NULL, 0);
    waitpid(in_child(wait_as_child), NULL, 0);
}

static void busy(char **arguments)
{
    churn_until_told();
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {{"free-unseen", free_unseen},
                                                {"busy-children", busy_children},
                                                {"busy", busy},
                                                {NULL, NULL}};

    return play_scenario(SCENARIOS, argv);
}
