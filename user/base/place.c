#include "user/base/place.h"

#include <stdio.h>

const char *domain_name(enum domain domain)
{
    static const char *const NAMES[] = {
        [DOMAIN_HEAP] = "heap",
        [DOMAIN_MMAP] = "mmap",
        [DOMAIN_MMAP_SHARED] = "mmap",
        [DOMAIN_PAGES] = "pages",
        [DOMAIN_PAGES_HEAP] = "pages",
        [DOMAIN_PAGES_COPIED] = "pages",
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

bool domain_is_mmap(enum domain domain)
{
    return domain == DOMAIN_MMAP || domain == DOMAIN_MMAP_SHARED;
}

bool domain_is_pages(enum domain domain)
{
    return domain >= DOMAIN_PAGES && domain <= DOMAIN_PAGES_COPIED;
}

const char *domain_detail(enum domain domain)
{
    static const char *const DETAILS[DOMAINS] = {
        [DOMAIN_MMAP_SHARED] = "shared",
        [DOMAIN_PAGES_HEAP] = "heap",
        [DOMAIN_PAGES_COPIED] = "copy-on-write",
    };

    return DETAILS[domain];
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
