/* Where memory is: in which domain, pool and device. */
#pragma once

#include "user/base/units.h"

enum domain {
    DOMAIN_HEAP,
    DOMAIN_MMAP,
    DOMAIN_MMAP_SHARED,
    DOMAIN_CUDA_DEVICE,
    DOMAIN_CUDA_MANAGED,
    DOMAIN_CUDA_PINNED,

    /* Other views of the bytes above, never added to them. */
    DOMAIN_PAGES,        /* by the stack that first wrote to them */
    DOMAIN_PAGES_HEAP,   /* the same, for those that are known to be an allocator's */
    DOMAIN_PAGES_COPIED, /* inherited through a fork, by the stack whose write copied them */
    DOMAIN_POOL,         /* in use, by the stack that asked the pool */
    DOMAIN_POOL_MISS,    /* held, by the stack whose request made the pool grow */
    DOMAINS,
};

/* From 0 up, a device is a CUDA ordinal, as the worker counts them. */
enum { DEVICE_HOST = -1, DEVICE_UNKNOWN = -2, DEVICE_OTHER = -3 };

/* Has no padding, so that it can be part of a hash key. */
struct site_place {
    const char *pool; /* NULL outside pools; else one pointer for each, which outlives this */
    enum domain domain;
    int device;
};

#define HEAP_PLACE ((struct site_place){.domain = DOMAIN_HEAP, .device = DEVICE_HOST})

const char *domain_name(enum domain domain);
bool domain_is_cuda(enum domain domain);
bool domain_is_mmap(enum domain domain);
bool domain_is_pages(enum domain domain);

/* What tells apart the domains that share a name: "shared", "heap" or "copy-on-write"; or NULL. */
const char *domain_detail(enum domain domain);

/* "host", "cuda:0", "other" or "unknown". */
struct short_text device_name(int device);
