#include "user/catalog/mapping_callers.h"

#include "user/base/text.h"

#include <fnmatch.h>

/* An allocator's entry point is never further than this from its system call. */
enum { DEEPEST_ALLOCATOR_FRAME = 24 };

/* With debug information they have several names each, and inlined parts. */
static const char *const WRAPPERS[] = {"*mmap*", "*mremap*", "*brk*", "syscall", NULL};

/* These map nothing but heap. The C library also maps stacks, locales and more. */
static const char *const ALLOCATOR_FILES[] = {"libjemalloc*", "libtcmalloc*", "libmimalloc*",
                                              "libtbbmalloc*", NULL};

/* clang-format off */
static const char *const ALLOCATOR_FUNCTIONS[] = {
    "malloc", "calloc", "realloc", "*memalign", "aligned_alloc", "valloc",
    "__libc_*alloc*", "__GI___libc_*alloc", "sysmalloc*", "_int_*", "new_heap", "alloc_new_heap",
    "je_*", "*mallocx", "tc_*", "tcmalloc::*", "TCMalloc_*", "mi_*", "_mi_*", NULL};

static const char *const NOT_HEAP[] = {"*pthread_create*", "allocate_stack", "*locale*", NULL};
/* clang-format on */

static bool matches(const char *text, const char *const *patterns)
{
    for (; text && *patterns; patterns++) {
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    }
    return false;
}

static bool is_in(const struct frame *frame, const char *file_prefix)
{
    return frame->module && text_starts_with(frame->module, file_prefix);
}

static bool is_in_c_library(const struct frame *frame)
{
    return is_in(frame, "libc.so") || is_in(frame, "libc-") || is_in(frame, "ld-musl");
}

bool mapping_is_allocators(const struct stack *stack)
{
    size_t first = 0;

    while (first < stack->depth && matches(stack->frames[first]->function, WRAPPERS))
        first++;
    for (size_t i = first; i < stack->depth && i < DEEPEST_ALLOCATOR_FRAME; i++) {
        const struct frame *frame = stack->frames[i];

        if (frame->language != LANGUAGE_NATIVE || matches(frame->function, NOT_HEAP))
            return false;
        if (matches(frame->module, ALLOCATOR_FILES) ||
            matches(frame->function, ALLOCATOR_FUNCTIONS))
            return true;
    }
    /* memalign() leaves no named frame, since it ends in a jump. */
    return first < stack->depth && is_in_c_library(stack->frames[first]);
}

bool mapping_is_loaders(const struct stack *stack)
{
    return stack->depth > 0 && is_in(stack->frames[0], "ld-linux");
}
