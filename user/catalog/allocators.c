#include "user/catalog/allocators.h"

/* clang-format off */
#define ALLOCATE(...) .shape = {.action = CALL_ALLOCATE, __VA_ARGS__}
#define NEW(...)      .shape = {.action = CALL_ALLOCATE_OR_THROW, __VA_ARGS__}
#define RESIZE(...)   .shape = {.action = CALL_RESIZE_IN_PLACE, __VA_ARGS__}
#define FREE          .shape = {.action = CALL_FREE, .block_arg = 1}

static const struct allocator_function STANDARD_C[] = {
    {"malloc",             ALLOCATE(.size_arg = 1)},
    {"calloc",             ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"realloc",            ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"reallocarray",       ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"posix_memalign",     ALLOCATE(.out_arg = 1, .size_arg = 3)},
    {"aligned_alloc",      ALLOCATE(.size_arg = 2)},
    {"memalign",           ALLOCATE(.size_arg = 2)},
    {"valloc",             ALLOCATE(.size_arg = 1)},
    {"pvalloc",            ALLOCATE(.size_arg = 1)},
    {"free",               FREE},
    {"cfree",              FREE},
    {"free_sized",         FREE},
    {"free_aligned_sized", FREE},
    {0},
};

/*
 * Only for allocators with their own. The C++ library's call malloc and free.
 * The nothrow forms count as throwing, since some builds implement them by catching.
 */
static const struct allocator_function STANDARD_CXX[] = {
    {"_Znwm",                               NEW(.size_arg = 1), "_ZnwmRKSt9nothrow_t"},
    {"_Znam",                               NEW(.size_arg = 1), "_ZnamRKSt9nothrow_t"},
    {"_ZnwmRKSt9nothrow_t",                 NEW(.size_arg = 1)},
    {"_ZnamRKSt9nothrow_t",                 NEW(.size_arg = 1)},
    {"_ZnwmSt11align_val_t",                NEW(.size_arg = 1), "_ZnwmSt11align_val_tRKSt9nothrow_t"},
    {"_ZnamSt11align_val_t",                NEW(.size_arg = 1), "_ZnamSt11align_val_tRKSt9nothrow_t"},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t",  NEW(.size_arg = 1)},
    {"_ZnamSt11align_val_tRKSt9nothrow_t",  NEW(.size_arg = 1)},
    {"_ZdlPv",                              FREE},
    {"_ZdaPv",                              FREE},
    {"_ZdlPvm",                             FREE},
    {"_ZdaPvm",                             FREE},
    {"_ZdlPvRKSt9nothrow_t",                FREE},
    {"_ZdaPvRKSt9nothrow_t",                FREE},
    {"_ZdlPvSt11align_val_t",               FREE},
    {"_ZdaPvSt11align_val_t",               FREE},
    {"_ZdlPvmSt11align_val_t",              FREE},
    {"_ZdaPvmSt11align_val_t",              FREE},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", FREE},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", FREE},
    {0},
};

static const struct allocator_function JEMALLOC[] = {
    {"mallocx",  ALLOCATE(.size_arg = 1)},
    {"rallocx",  ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"xallocx",  RESIZE(.block_arg = 1, .size_arg = 2)},
    {"dallocx",  FREE},
    {"sdallocx", FREE},
    {0},
};

static const struct allocator_function TCMALLOC[] = {
    {"tc_malloc",                      ALLOCATE(.size_arg = 1)},
    {"tc_malloc_skip_new_handler",     ALLOCATE(.size_arg = 1)},
    {"tc_calloc",                      ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"tc_realloc",                     ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"tc_posix_memalign",              ALLOCATE(.out_arg = 1, .size_arg = 3)},
    {"tc_memalign",                    ALLOCATE(.size_arg = 2)},
    {"tc_valloc",                      ALLOCATE(.size_arg = 1)},
    {"tc_pvalloc",                     ALLOCATE(.size_arg = 1)},
    {"tc_new",                         NEW(.size_arg = 1), "tc_new_nothrow"},
    {"tc_newarray",                    NEW(.size_arg = 1), "tc_newarray_nothrow"},
    {"tc_new_nothrow",                 NEW(.size_arg = 1)},
    {"tc_newarray_nothrow",            NEW(.size_arg = 1)},
    {"tc_new_aligned",                 NEW(.size_arg = 1), "tc_new_aligned_nothrow"},
    {"tc_newarray_aligned",            NEW(.size_arg = 1), "tc_newarray_aligned_nothrow"},
    {"tc_new_aligned_nothrow",         NEW(.size_arg = 1)},
    {"tc_newarray_aligned_nothrow",    NEW(.size_arg = 1)},
    {"tc_free",                        FREE},
    {"tc_cfree",                       FREE},
    {"tc_free_sized",                  FREE},
    {"tc_delete",                      FREE},
    {"tc_deletearray",                 FREE},
    {"tc_delete_sized",                FREE},
    {"tc_deletearray_sized",           FREE},
    {"tc_delete_nothrow",              FREE},
    {"tc_deletearray_nothrow",         FREE},
    {"tc_delete_aligned",              FREE},
    {"tc_deletearray_aligned",         FREE},
    {"tc_delete_sized_aligned",        FREE},
    {"tc_deletearray_sized_aligned",   FREE},
    {"tc_delete_aligned_nothrow",      FREE},
    {"tc_deletearray_aligned_nothrow", FREE},
    {0},
};

/* Not mi_heap_*: mi_heap_destroy() frees a heap's blocks unseen, and they would pass for leaks. */
static const struct allocator_function MIMALLOC[] = {
    {"mi_malloc",              ALLOCATE(.size_arg = 1)},
    {"mi_malloc_small",        ALLOCATE(.size_arg = 1)},
    {"mi_malloc_aligned",      ALLOCATE(.size_arg = 1)},
    {"mi_malloc_aligned_at",   ALLOCATE(.size_arg = 1)},
    {"mi_zalloc",              ALLOCATE(.size_arg = 1)},
    {"mi_zalloc_small",        ALLOCATE(.size_arg = 1)},
    {"mi_zalloc_aligned",      ALLOCATE(.size_arg = 1)},
    {"mi_zalloc_aligned_at",   ALLOCATE(.size_arg = 1)},
    {"mi_valloc",              ALLOCATE(.size_arg = 1)},
    {"mi_pvalloc",             ALLOCATE(.size_arg = 1)},
    {"mi_memalign",            ALLOCATE(.size_arg = 2)},
    {"mi_aligned_alloc",       ALLOCATE(.size_arg = 2)},
    {"mi_posix_memalign",      ALLOCATE(.out_arg = 1, .size_arg = 3)},
    {"mi_mallocn",             ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"mi_calloc",              ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"mi_calloc_aligned",      ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"mi_calloc_aligned_at",   ALLOCATE(.count_arg = 1, .size_arg = 2)},
    {"mi_expand",              ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_realloc",             ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_reallocf",            ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_realloc_aligned",     ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_realloc_aligned_at",  ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_rezalloc",            ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_rezalloc_aligned",    ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_rezalloc_aligned_at", ALLOCATE(.block_arg = 1, .size_arg = 2)},
    {"mi_reallocn",            ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"mi_reallocarray",        ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"mi_recalloc",            ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"mi_recalloc_aligned",    ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"mi_recalloc_aligned_at", ALLOCATE(.block_arg = 1, .count_arg = 2, .size_arg = 3)},
    {"mi_new",                 NEW(.size_arg = 1), "mi_malloc"},
    {"mi_new_nothrow",         NEW(.size_arg = 1), "mi_malloc"},
    {"mi_new_aligned",         NEW(.size_arg = 1), "mi_malloc_aligned"},
    {"mi_new_aligned_nothrow", NEW(.size_arg = 1), "mi_malloc_aligned"},
    {"mi_new_n",               NEW(.count_arg = 1, .size_arg = 2), "mi_mallocn"},
    {"mi_free",                FREE},
    {"mi_cfree",               FREE},
    {"mi_free_size",           FREE},
    {"mi_free_aligned",        FREE},
    {"mi_free_size_aligned",   FREE},
    {0},
};

/* Its nothrow forms let a new-handler's exception through, so they can't be twins. */
static const struct allocator_function MIMALLOC_CXX[] = {
    {"_Znwm",                              NEW(.size_arg = 1), "mi_malloc"},
    {"_Znam",                              NEW(.size_arg = 1), "mi_malloc"},
    {"_ZnwmRKSt9nothrow_t",                NEW(.size_arg = 1), "mi_malloc"},
    {"_ZnamRKSt9nothrow_t",                NEW(.size_arg = 1), "mi_malloc"},
    {"_ZnwmSt11align_val_t",               NEW(.size_arg = 1), "mi_malloc_aligned"},
    {"_ZnamSt11align_val_t",               NEW(.size_arg = 1), "mi_malloc_aligned"},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", NEW(.size_arg = 1), "mi_malloc_aligned"},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", NEW(.size_arg = 1), "mi_malloc_aligned"},
    {0},
};
/* clang-format on */

const struct allocator ALLOCATORS[] = {
    {
        .name = "jemalloc",
        .markers = {"mallctl", "mallocx", "rallocx"},
        .takes_prefix = true,
        .fingerprint = "<jemalloc>: ",
        .families = {STANDARD_C, STANDARD_CXX, JEMALLOC},
    },
    {
        .name = "tcmalloc",
        .markers = {"tc_malloc", "tc_new"},
        .takes_prefix = true,
        .fingerprint = "tcmalloc: allocation failed",
        .families = {STANDARD_C, STANDARD_CXX, TCMALLOC},
    },
    {
        .name = "tcmalloc", /* Google's own, as opposed to gperftools */
        .markers = {"TCMallocInternalMalloc"},
        .families = {STANDARD_C, STANDARD_CXX, JEMALLOC},
    },
    {
        .name = "mimalloc",
        .markers = {"mi_free"},
        .takes_prefix = true,
        .fingerprint = "mimalloc: error: ",
        .families = {STANDARD_C, MIMALLOC_CXX, STANDARD_CXX, MIMALLOC},
    },
    {.name = "glibc",
     .markers = {"__libc_mallopt", "gnu_get_libc_version"},
     .has_glibc_headers = true,
     .is_c_library = true,
     .families = {STANDARD_C}},
    {.name = "musl",
     .markers = {"__libc_malloc_impl", "__dls3"},
     .is_c_library = true,
     .families = {STANDARD_C}},
    {
        .name = "other",
        .markers = {"malloc"},
        .is_fallback = true,
        .families = {STANDARD_C, STANDARD_CXX},
    },
    {0},
};
