/* The allocators that memwatch knows, as data. A new one is a new row in allocators.c. */
#pragma once

#include "bpf/abi/call.h"

#include <stdbool.h>
#include <stddef.h>

struct allocator_function {
    const char *name;
    struct call_shape shape;
    const char *twin; /* if it can throw: one that takes the same arguments, and returns NULL */
};

#define MAX_FUNCTION_FAMILIES 4
#define MAX_MARKERS 3

struct allocator {
    const char *name;

    /*
     * A file holds this allocator if it defines any of these, which are not mangled. A linker
     * may have dropped the rest.
     */
    const char *markers[MAX_MARKERS];

    /*
     * A marker may come after a prefix that ends in "_", which the
     * allocator's other functions then share.
     */
    bool takes_prefix;

    /* A match only if the marker is exported and no other row matches the file. */
    bool is_fallback;

    bool has_glibc_headers;

    /* Its threads have the thread pointer that the gate needs. */
    bool is_c_library;

    /* Text that gives the allocator away in a file without symbols; may be NULL. */
    const char *fingerprint;

    /* Each ends with a nameless row. Names are tried with the prefix and without. */
    const struct allocator_function *families[MAX_FUNCTION_FAMILIES];
};

/* Ends with a nameless row. */
extern const struct allocator ALLOCATORS[];
