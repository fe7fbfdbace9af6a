/* A workload that takes the steps of virtual memory management that its arguments name. */
#include "tests/cuda/calls.h"
#include "tests/cuda/driver.h"

#define CHUNK (2UL << 20)
#define RANGE (8 * CHUNK)

static void *handle; /* the newest */
static void *range;
static size_t mapped; /* from the start of the range */

static char *end_of_mapped(void)
{
    return (char *)range + mapped;
}

static FRAME void create_chunk(char **arguments)
{
    struct placement placement = {.type = PINNED_TYPE, .location = ON_DEVICE, .device = 1};

    succeed(cuMemCreate(&handle, CHUNK, &placement, 0));
}

static void release(char **arguments)
{
    succeed(cuMemRelease(handle));
}

static void retain(char **arguments)
{
    succeed(cuMemRetainAllocationHandle(&handle, end_of_mapped() - CHUNK));
}

static void retain_inside(char **arguments)
{
    succeed(cuMemRetainAllocationHandle(&handle, end_of_mapped() - 100));
}

static void map(char **arguments)
{
    succeed(cuMemMap(end_of_mapped(), CHUNK, 0, handle, 0));
    mapped += CHUNK;
}

static void fail_to_map(char **arguments)
{
    require(cuMemMap(end_of_mapped(), CHUNK, 1, handle, 0) == INVALID_VALUE);
}

static void unmap(char **arguments)
{
    mapped -= CHUNK;
    succeed(cuMemUnmap(end_of_mapped(), CHUNK));
}

static void unmap_all(char **arguments)
{
    succeed(cuMemUnmap(range, mapped));
    mapped = 0;
}

static void take_step(const char *name)
{
    static const struct scenario steps[] = {
        {"create", create_chunk},
        {"release", release},
        {"retain", retain},
        {"retain-inside", retain_inside},
        {"map", map},
        {"fail-to-map", fail_to_map},
        {"unmap", unmap},
        {"unmap-all", unmap_all},
        {0},
    };
    const struct scenario *step = steps;

    while (strcmp(step->name, name) != 0)
        require((++step)->name != NULL);
    step->play(NULL);
    checkpoint(name);
}

static void take_steps(char **arguments)
{
    succeed(cuInit(0));
    succeed(cuMemAddressReserve(&range, RANGE, 0, NULL, 0));
    for (; *arguments; arguments++)
        take_step(*arguments);
    succeed(cuMemAddressFree(range, RANGE));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"steps", take_steps}, {0}};

    return play_scenario(scenarios, argv);
}
