/* Changes to an address space, and sampled page faults. User space keeps the books of both. */
#pragma once

#include <linux/types.h>

#define PAGE_BITS 12
#define HUGE_PAGE_BITS 21

enum memory_record_kind {
    MEMORY_MAP,     /* replaces whatever was there */
    MEMORY_UNMAP,   /* also for a mapping that is not booked, such as a private one of a file */
    MEMORY_REMAP,   /* from old_address and old_size */
    MEMORY_DISCARD, /* the pages go and the mapping stays */
    MEMORY_PAGE,
    MEMORY_MAYBE_HUGE_PAGE, /* counts only if it turns out to be one */
};

enum memory_record_flag {
    MEMORY_HAS_STACK = 1 << 0, /* a site_message follows, of which only the stack is set */
    MEMORY_IS_SHARED = 1 << 1,
    MEMORY_IS_ALLOCATORS = 1 << 2, /* certainly; without it, the stack may still say so */
    MEMORY_IS_BREAK = 1 << 3,
    MEMORY_WAS_PROTECTED = 1 << 4, /* the page was there, and a write has now copied it */
    MEMORY_IS_POPULATED = 1 << 5,  /* the kernel made it resident at once, without faults */
};

struct memory_record {
    __u32 space;
    __u8 kind;
    __u8 flags;
    __u16 level; /* it stands for 2^level of its kind */
    __u64 address;
    __u64 size;
    __u64 old_address;
    __u64 old_size;
};
