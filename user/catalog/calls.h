/* How the catalog describes a CUDA or pool function: what it does, and where its values are. */
#pragma once

#include "bpf/abi/record.h"

#include <stdbool.h>

/* Each with the fields that it needs. */
enum call_role {

    ROLE_CUDA_ALLOCATE_DEVICE, /* ADDRESS, SIZE, and optionally PITCH, ROWS, LAYERS */
    ROLE_CUDA_ALLOCATE_ASYNC,
    ROLE_CUDA_ALLOCATE_MANAGED,
    ROLE_CUDA_ALLOCATE_PINNED,
    ROLE_CUDA_ALLOCATE_UNSIZED,
    ROLE_CUDA_FREE,           /* ADDRESS */
    ROLE_CUDA_FREE_PINNED,    /* ADDRESS */
    ROLE_CUDA_HANDLE_CREATE,  /* HANDLE, SIZE, DEVICE (a CUmemLocation) */
    ROLE_CUDA_HANDLE_RETAIN,  /* HANDLE, ADDRESS */
    ROLE_CUDA_HANDLE_RELEASE, /* HANDLE */
    ROLE_CUDA_MAP,            /* ADDRESS, SIZE, HANDLE */
    ROLE_CUDA_UNMAP,          /* ADDRESS, SIZE */

    ROLE_CUDA_SET_DEVICE,     /* DEVICE */
    ROLE_CUDA_CONTEXT_CREATE, /* HANDLE, DEVICE */
    ROLE_CUDA_CONTEXT_SET,    /* HANDLE */
    ROLE_CUDA_CONTEXT_PUSH,   /* HANDLE */
    ROLE_CUDA_CONTEXT_POP,
    ROLE_CUDA_CONTEXT_DESTROY, /* HANDLE */
    ROLE_CUDA_PRIMARY_RETAIN,  /* HANDLE, DEVICE */
    ROLE_CUDA_PRIMARY_RELEASE, /* DEVICE */
    ROLE_CUDA_PRIMARY_RESET,   /* DEVICE; without it, the thread's own */

    ROLE_POOL_ALLOCATE, /* ADDRESS, SIZE, and optionally DEVICE */
    ROLE_POOL_FREE,     /* ADDRESS, and optionally SIZE and DEVICE */
    ROLE_POOL_REPORT,   /* ADDRESS, a SIZE that is negative for a free, DEVICE, both TOTALs */
    ROLE_POOL_FAILURE,  /* SIZE, DEVICE */
    CALL_ROLES,
};

struct call_row {
    const char *symbol;
    enum call_role role;
    struct operand fields[RECORD_FIELDS];

    /*
     * For files without symbols: the RTTI name of its class, or
     * NULL, and its place in the vtable.
     */
    const char *class_name;
    unsigned slot;
};

/* Ends with a row without a symbol. */
extern const struct call_row CUDA_CALLS[];
