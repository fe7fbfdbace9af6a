/* Where memory is: in which domain, pool and device. */
#pragma once

#include "user/base/units.h"

enum domain {
    DOMAIN_HEAP,
    DOMAIN_CUDA_DEVICE,
    DOMAIN_CUDA_MANAGED,
    DOMAIN_CUDA_PINNED,

    /* Other views of the bytes above, never added to them. */
    DOMAIN_POOL,      /* in use, by the stack that asked the pool */
    DOMAIN_POOL_MISS, /* held, by the stack whose request made the pool grow */
};

/* From 0 up, a device is a CUDA ordinal, as the worker counts them. */
enum { DEVICE_HOST = -1, DEVICE_UNKNOWN = -2, DEVICE_OTHER = -3 };

/* Has no padding, so that it can be part of a hash key. */
struct site_place {
    const char
        *pool; /* NULL outside pools; one pointer for each pool, which is never freed first */
    enum domain domain;
    int device;
};

#define HEAP_PLACE ((struct site_place){.domain = DOMAIN_HEAP, .device = DEVICE_HOST})

const char *domain_name(enum domain domain);
bool domain_is_cuda(enum domain domain);

/* "host", "cuda:0", "other" or "unknown". */
struct short_text device_name(int device);
