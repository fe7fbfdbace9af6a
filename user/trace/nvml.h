/* The NVIDIA driver's own figure for each process, through NVML where that is installed. */
#pragma once

#include "user/base/footprint.h"
#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed one is not loaded yet. */
struct nvml {
    bool has_tried;
    void *library;
    int (*count_devices)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    int (*list_processes)(void *device, unsigned *count, void *processes);
    int (*get_memory)(void *device, void *sizes);
    int (*shut_down)(void);
};

struct gpu_use {
    pid_t pid;
    uint64_t bytes;
    struct memory_limit device;
};

typedef VEC(struct gpu_use) gpu_use_list;

/* Appends one entry for each process and device, if NVML is there. Loads it on first use. */
void nvml_list_uses(struct nvml *nvml, gpu_use_list *uses);
void nvml_close(struct nvml *nvml);
