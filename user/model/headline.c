#include "user/model/headline.h"

#include "user/base/text.h"

#include <fnmatch.h>

/* Functions that allocate only because their caller asked. */
static const char *const PLUMBING[] = {
    "operator new*",
    "std::*",
    "__gnu_cxx::*",
    "void std::*",
    "*strdup",
    "*strndup",
    "*asprintf*",
    "malloc",
    "calloc",
    "realloc",
    "x[mc]alloc",
    "xrealloc",
    "_PyMem_*",
    "PyMem_*",
    "_PyObject_*lloc",
    "PyObject_*lloc",
    "alloc::*",
    "<alloc::*",
    "__rust_*alloc*",
    "__rdl_*alloc*",
    "c10::alloc_cpu*",
    "llvm::allocate_buffer*",
    "llvm::SmallVectorBase<*",
};

static bool is_plumbing(const struct frame *frame)
{
    if (frame->file && text_starts_with(frame->file, "/usr/include/c++/"))
        return true;
    for (size_t i = 0; frame->function && i < ARRAY_SIZE(PLUMBING); i++) {
        if (fnmatch(PLUMBING[i], frame->function, 0) == 0)
            return true;
    }
    return false;
}

const struct frame *headline_frame(const struct stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++) {
        if (!is_plumbing(stack->frames[i]))
            return stack->frames[i];
    }
    return stack->depth > 0 ? stack->frames[0] : NULL;
}
