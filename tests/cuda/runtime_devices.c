/*
 * Stand-in for libcudart: the driver and the devices. Like the real one, it has no link to the
 * driver but loads it on first use, and retains a device's primary context when first it needs it.
 */
#include <dlfcn.h>
#include <pthread.h>

#include "tests/cuda/runtime_state.h"

struct driver_table driver;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct context *primaries[DEVICES];
static __thread int chosen_device;

#define FILL_SLOT(name) require((driver.name = dlsym(library, #name)) != NULL);

static void open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);

    if (!library)
        return;
    DRIVER_CALLS(FILL_SLOT)
    require(driver.cuInit(0) == SUCCESS);
}

static int load_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, open_driver);
    return driver.cuInit ? SUCCESS : NO_DRIVER;
}

static int use_primary_context(int device)
{
    pthread_mutex_lock(&lock);
    if (!primaries[device])
        require(driver.cuDevicePrimaryCtxRetain(&primaries[device], device) == SUCCESS);
    pthread_mutex_unlock(&lock);
    chosen_device = device;
    return driver.cuCtxSetCurrent(primaries[device]);
}

int enter_context(void)
{
    struct context *current = NULL;
    int status = load_driver() ?: driver.cuCtxGetCurrent(&current);

    return status != SUCCESS || current ? status : use_primary_context(chosen_device);
}

FRAME int cudaGetDeviceCount(int *count)
{
    int status = load_driver();

    *count = status == SUCCESS ? DEVICES : 0;
    return status;
}

FRAME int cudaSetDevice(int device)
{
    if (device < 0 || device >= DEVICES)
        return INVALID_DEVICE;
    return after_call(load_driver() ?: use_primary_context(device));
}

FRAME int cudaDeviceReset(void)
{
    return after_call(load_driver() ?: driver.cuDevicePrimaryCtxReset(chosen_device));
}
