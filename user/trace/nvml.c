#include "user/trace/nvml.h"

#include <dlfcn.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7 };
enum { FIRST_GUESS = 64, ATTEMPTS = 3 };

static const uint64_t NOT_AVAILABLE = UINT64_MAX;

/* nvmlProcessInfo_t, as version 3 of the call fills it in. */
struct process_info {
    uint32_t pid;
    uint64_t used_bytes;
    uint32_t gpu_instance;
    uint32_t compute_instance;
};

static void load(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);

    nvml->has_tried = true;
    if (!library)
        return;
    int (*start_up)(void) = dlsym(library, "nvmlInit_v2");
    nvml->count_devices = dlsym(library, "nvmlDeviceGetCount_v2");
    nvml->get_device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    nvml->list_processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    nvml->get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    nvml->shut_down = dlsym(library, "nvmlShutdown");
    if (start_up && nvml->count_devices && nvml->get_device && nvml->list_processes &&
        nvml->shut_down && start_up() == NVML_SUCCESS)
        nvml->library = library;
    else
        dlclose(library);
}

static struct memory_limit limit_of(const struct nvml *nvml, void *device, unsigned index)
{
    struct {
        int64_t total, free, used;
    } sizes; /* nvmlMemory_t */

    if (!nvml->get_memory || nvml->get_memory(device, &sizes) != NVML_SUCCESS)
        return (struct memory_limit){0};
    return (struct memory_limit){LIMIT_DEVICE, sizes.total, sizes.total - sizes.free, index};
}

static void list_device(const struct nvml *nvml, void *device, unsigned index, gpu_use_list *uses)
{
    struct memory_limit limit = limit_of(nvml, device, index);
    int status = NVML_INSUFFICIENT_SIZE;
    unsigned room = FIRST_GUESS;

    for (int attempt = 0; attempt < ATTEMPTS && status == NVML_INSUFFICIENT_SIZE; attempt++) {
        AUTO_FREE struct process_info *processes = must_calloc(room, sizeof(*processes));
        unsigned count = room;

        status = nvml->list_processes(device, &count, processes);
        for (unsigned i = 0; status == NVML_SUCCESS && i < count && i < room; i++) {
            if (processes[i].used_bytes != NOT_AVAILABLE)
                vec_push(uses,
                         (struct gpu_use){(pid_t)processes[i].pid, processes[i].used_bytes, limit});
        }
        room = count + FIRST_GUESS; /* more may start meanwhile */
    }
}

void nvml_list_uses(struct nvml *nvml, gpu_use_list *uses)
{
    unsigned count = 0;
    void *device;

    if (!nvml->has_tried)
        load(nvml);
    if (!nvml->library || nvml->count_devices(&count) != NVML_SUCCESS)
        return;
    for (unsigned index = 0; index < count; index++) {
        if (nvml->get_device(index, &device) == NVML_SUCCESS)
            list_device(nvml, device, index, uses);
    }
}

/* The library stays mapped, since it may have left threads behind. */
void nvml_close(struct nvml *nvml)
{
    if (nvml->library)
        nvml->shut_down();
}
