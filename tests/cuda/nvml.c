/*
 * Stand-in for libnvidia-ml.so.1. It runs inside memwatch, and lists the processes that a test has
 * written to the file $STAND_IN_NVML, one a line: "DEVICE PID BYTES".
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/cuda/types.h"

enum { UNINITIALIZED = 1, INVALID_ARGUMENT = 2, INSUFFICIENT_SIZE = 7 };

struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned instances[2];
};

int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, char **device);
int nvmlDeviceGetComputeRunningProcesses_v3(const char *device, unsigned *count,
                                            struct process *out);
int nvmlDeviceGetMemoryInfo(const char *device, unsigned long long sizes[3]);

static int users;
static char devices[DEVICES];

int nvmlInit_v2(void)
{
    users++;
    return SUCCESS;
}

int nvmlShutdown(void)
{
    if (users == 0)
        return UNINITIALIZED;
    users--;
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    if (users == 0)
        return UNINITIALIZED;
    *count = DEVICES;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, char **device)
{
    if (index >= DEVICES)
        return INVALID_ARGUMENT;
    *device = &devices[index];
    return SUCCESS;
}

/* Returns how many there are, which may be more than there is room for. */
static unsigned read_processes(FILE *table, long device, struct process *out, unsigned room)
{
    unsigned count = 0;

    for (char line[80], *rest; fgets(line, sizeof(line), table);) {
        if (strtol(line, &rest, 10) != device)
            continue;
        if (count < room) {
            out[count] = (struct process){.pid = (unsigned)strtoul(rest, &rest, 10)};
            out[count].bytes = strtoull(rest, NULL, 10);
        }
        count++;
    }
    return count;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const char *device, unsigned *count,
                                            struct process *out)
{
    const char *path = getenv("STAND_IN_NVML");
    FILE *table = users > 0 && path ? fopen(path, "re") : NULL;
    unsigned room = *count;

    if (!table)
        return UNINITIALIZED;
    *count = read_processes(table, device - devices, out, room);
    fclose(table);
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

/* Each device has 16 GB, of which 10 are free. */
int nvmlDeviceGetMemoryInfo(const char *device, unsigned long long sizes[3])
{
    sizes[0] = 16000000000ULL;
    sizes[1] = 10000000000ULL;
    sizes[2] = sizes[0] - sizes[1];
    return users > 0 && device ? SUCCESS : UNINITIALIZED;
}
