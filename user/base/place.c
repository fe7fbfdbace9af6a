#include "user/base/place.h"

#include <stdio.h>

const char *domain_name(enum domain domain)
{
    static const char *const NAMES[] = {
        [DOMAIN_HEAP] = "heap",
        [DOMAIN_CUDA_DEVICE] = "cuda-device",
        [DOMAIN_CUDA_MANAGED] = "cuda-managed",
        [DOMAIN_CUDA_PINNED] = "cuda-pinned",
        [DOMAIN_POOL] = "pool",
        [DOMAIN_POOL_MISS] = "pool",
    };

    return NAMES[domain];
}

bool domain_is_cuda(enum domain domain)
{
    return domain >= DOMAIN_CUDA_DEVICE && domain <= DOMAIN_CUDA_PINNED;
}

struct short_text device_name(int device)
{
    struct short_text name = {"unknown"};

    if (device >= 0)
        snprintf(name.text, sizeof(name.text), "cuda:%d", device);
    else if (device != DEVICE_UNKNOWN)
        snprintf(name.text, sizeof(name.text), device == DEVICE_HOST ? "host" : "other");
    return name;
}
