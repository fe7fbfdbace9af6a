#include "user/model/headline.h"

#include "user/base/text.h"

#include <fnmatch.h>
#include <string.h>

enum { LONGEST_WHOLE_NAME = 60 };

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
    "c10::*Allocator::*",
    "tvm::runtime::*Alloc*",
    "TVMBackendAllocWorkspace",
    "mxnet::*Storage*::Alloc*",
    "onnxruntime::*Alloc*",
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

/* The length of the bracketed part that starts at `open`, or 0 if it is not closed. */
static size_t bracketed_length(const char *open)
{
    char close = *open == '<' ? '>' : ')';
    size_t depth = 0;

    for (const char *next = open; *next; next++) {
        depth += *next == *open;
        if (*next == close && --depth == 0)
            return (size_t)(next - open) + 1;
    }
    return 0;
}

char *headline_name(const char *function)
{
    static const size_t SHORTEST_WORTH_CUTTING = sizeof("<...>");
    char *name = must_strdup(function);
    char *out = name;

    if (strlen(function) <= LONGEST_WHOLE_NAME)
        return name;
    for (const char *in = function; *in;) {
        /* A bracket at the very start is part of the name, as in Rust's "<T as Trait>::method". */
        size_t length = in > function && strchr("<(", *in) ? bracketed_length(in) : 0;

        *out++ = *in++;
        if (length >= SHORTEST_WORTH_CUTTING) {
            out = stpcpy(out, "...");
            in += length - 2;
        }
    }
    *out = '\0';
    return name;
}
