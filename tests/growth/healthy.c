/* Shapes that look like growth to a careless eye, and are none. They run until they are killed. */
#include "tests/growth/recycler.h"

#include <math.h>

enum { CACHE_ENTRIES = 1000, ENTRY_BYTES = 40000 };

static void idle(char **arguments)
{
    pause();
}

/* Up to 60 MB, of which a fiftieth changes at each step. */
static void replace_at_random(long number)
{
    static void *slots[CACHE_ENTRIES];

    churn(40000);
    for (int i = 0; i < (number == 0 ? 5 * CACHE_ENTRIES : CACHE_ENTRIES / 50); i++) {
        void **slot = &slots[random() % CACHE_ENTRIES];

        free(*slot);
        *slot = touched((size_t)random() % 60000 + 1);
    }
}

static void heavy_churn(char **arguments)
{
    repeat(FOREVER, replace_at_random);
}

static void fill_ever_slower(long number)
{
    touched((size_t)(400000 * exp(-(double)number / (3 * STEPS_PER_SECOND))) + 1);
}

static void warm_up(char **arguments)
{
    repeat(40L * STEPS_PER_SECOND, fill_ever_slower);
    pause();
}

static void *arena;

static void one_step(char **arguments)
{
    sleep(7);
    touched(40000000);
    free(arena);
    pause();
}

static void *cache[CACHE_ENTRIES];

/* Takes 20 s to turn over. */
FRAME static void replace_oldest(long number)
{
    free(cache[number % CACHE_ENTRIES]);
    cache[number % CACHE_ENTRIES] = touched(ENTRY_BYTES);
}

static void full_cache(char **arguments)
{
    repeat(FOREVER, replace_oldest);
}

/* It takes a second to start up, and then only works. */
static void healthy_job(long number)
{
    if (number < STEPS_PER_SECOND)
        touched(WORKER_START_UP_BYTES / STEPS_PER_SECOND);
    free(touched(1000000));
}

static void recycled(char **arguments)
{
    recycle_workers("healthy");
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {{"idle", idle},
                                                {"heavy-churn", heavy_churn},
                                                {"warm-up", warm_up},
                                                {"one-step", one_step},
                                                {"full-cache", full_cache},
                                                {"recycled", recycled},
                                                {NULL, NULL}};

    if (is_worker(argv)) {
        repeat(WORKER_LIFE_STEPS, healthy_job);
        return 0;
    }
    if (argv[1] && strcmp(argv[1], "one-step") == 0)
        arena = touched(20000000);
    for (long i = 0; argv[1] && strcmp(argv[1], "full-cache") == 0 && i < CACHE_ENTRIES; i++)
        replace_oldest(i);
    return play_scenario(SCENARIOS, argv);
}
