#include "user/model/headline.h"

#include "user/base/text.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_WHOLE_NAME = 60 };

/* jemalloc's way from its entry to a page fault takes some 30 frames, inlined ones included. */
enum { DEEPEST_ALLOCATOR = 48 };

/* In a stripped file, an exported caller this near says more than an address does. */
enum { MOST_NAMELESS_FRAMES = 3 };

/*
 * Allocators that are built into programs, and well-known wrappers. They don't call back, so all
 * beneath them is theirs, whatever its name.
 */
/* clang-format off */
static const char *const ALLOCATOR_ENTRIES[] = {
    "je_*", "_rjem_*", "tc_*alloc*", "tc_new*", "tcmalloc::*", "mi_*alloc*", "mi_new*",
    "zmalloc*", "zcalloc*", "zrealloc*", "ztry*alloc*",           /* Redis */
    "palloc*", "repalloc*", "MemoryContextAlloc*", "AllocSet*",   /* PostgreSQL */
    "g_malloc*", "g_realloc*", "g_try_*alloc*", "g_slice_alloc*", /* GLib */
    "CRYPTO_*alloc", "av_*alloc*", "sqlite3_*alloc*", "Perl_safesys*alloc", "ruby_x*alloc*",
};
/* clang-format on */

/* Functions that allocate only because their caller asked. */
static const char *const ALLOCATOR_PLUMBING[] = {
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
    "__libc_*alloc",
    "__GI___libc_*alloc",
    "_int_*",
    "*memalign",
    "aligned_alloc",
    "*brk",
    "__brk_call",
    "read",
    "__read",
    "*libc_read",
    "syscall",
    "sysmalloc*",
    "mmap",
    "*_mmap",
    "*mmap64",
    "*mremap",
    "__mem*",
    "memset",
    "memcpy",
    "memmove",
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

static const char *const ALLOCATOR_MODULES[] = {"libjemalloc*", "libtcmalloc*", "libmimalloc*"};

/* The files that interpreters and JVMs consist of, with their bridges to native code. */
static const char *const RUNTIME_MODULES[] = {
    "python",          "python[23]*",  "libpython[23]*", "_ctypes.*",
    "_cffi_backend.*", "libffi.so*",   "libjvm.so",      "libjava.so",
    "libjli.so",       "libjimage.so", "java",
};

/* An interpreter that is linked into another program, and glue that binding generators write. */
static const char *const RUNTIME_FUNCTIONS[] = {"_Py*", "Py[A-Z]*_*", "Py_*", "pybind11::*",
                                                "__Pyx_*"};

static const char *const PYTHON_PLUMBING_FILES[] = {"<frozen importlib.*", "<frozen runpy>",
                                                    "*/runpy.py"};

/* PyTorch's way from model(x) to its forward(). */
static const char *const PYTHON_PLUMBING[] = {"Module._*call_impl"};

static const char *const JVM_PLUMBING[] = {"java.lang.invoke.*", "java.lang.reflect.Method.*",
                                           "jdk.internal.reflect.*", "*$$Lambda*"};

static const char *const PYTHON_LIBRARY_FILES[] = {"*/site-packages/*", "*/dist-packages/*",
                                                   "*/lib/python3.*/*", "*/lib64/python3.*/*",
                                                   "<frozen *"};

/* A class does not say whose it is, so these are the platform's and well-known libraries'. */
static const char *const JVM_LIBRARIES[] = {
    "java.*",        "javax.*",          "jdk.*",
    "sun.*",         "com.sun.*",        "scala.*",
    "kotlin.*",      "clojure.*",        "groovy.*",
    "akka.*",        "org.apache.*",     "ml.dmlc.*",
    "ai.djl.*",      "ai.onnxruntime.*", "org.tensorflow.*",
    "org.pytorch.*", "org.nd4j.*",       "org.bytedeco.*",
    "org.rocksdb.*", "io.netty.*",       "com.google.common.*",
};

#define MATCHES(text, patterns) matches_any(text, patterns, ARRAY_SIZE(patterns))

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; text && i < count; i++) {
        /* Most differ in the first letter, and this is asked of every stack. */
        if ((patterns[i][0] == '*' || patterns[i][0] == text[0]) &&
            fnmatch(patterns[i], text, 0) == 0)
            return true;
    }
    return false;
}

static bool is_c_library(const struct frame *frame)
{
    return frame->module &&
           (text_starts_with(frame->module, "libc.so") || text_starts_with(frame->module, "ld-"));
}

/* Stripped, its allocator's inner functions and its many memsets have no names. */
static bool is_nameless_c_library(const struct frame *frame)
{
    return !frame->function && frame->module && text_starts_with(frame->module, "libc.so");
}

static bool is_allocator_plumbing(const struct frame *frame)
{
    return frame->language == LANGUAGE_NATIVE &&
           ((frame->file && text_starts_with(frame->file, "/usr/include/c++/")) ||
            MATCHES(frame->function, ALLOCATOR_PLUMBING) ||
            MATCHES(frame->function, ALLOCATOR_ENTRIES) || is_nameless_c_library(frame) ||
            MATCHES(frame->module, ALLOCATOR_MODULES));
}

bool frame_is_of_runtime(const struct frame *frame)
{
    return frame->language == LANGUAGE_NATIVE &&
           (MATCHES(frame->module, RUNTIME_MODULES) || MATCHES(frame->function, RUNTIME_FUNCTIONS));
}

bool frame_is_plumbing(const struct frame *frame)
{
    if (frame->language == LANGUAGE_PYTHON)
        return MATCHES(frame->file, PYTHON_PLUMBING_FILES) ||
               MATCHES(frame->function, PYTHON_PLUMBING);
    if (frame->language == LANGUAGE_JVM)
        return MATCHES(frame->function, JVM_PLUMBING);
    return is_allocator_plumbing(frame) || frame_is_of_runtime(frame);
}

static bool is_managed(const struct frame *frame)
{
    return frame->language != LANGUAGE_NATIVE && frame->function && !frame_is_plumbing(frame);
}

/* A native method has no line, and its caller's says more. */
static bool is_users_own(const struct frame *frame)
{
    if (!is_managed(frame) || frame->line == 0)
        return false;
    return frame->language == LANGUAGE_PYTHON ? !MATCHES(frame->file, PYTHON_LIBRARY_FILES)
                                              : !MATCHES(frame->function, JVM_LIBRARIES);
}

size_t stack_allocator_depth(const struct stack *stack)
{
    size_t depth = 0;

    for (size_t i = 0; i < MIN(stack->depth, DEEPEST_ALLOCATOR); i++) {
        if (stack->frames[i]->language != LANGUAGE_NATIVE)
            break;
        if (MATCHES(stack->frames[i]->function, ALLOCATOR_ENTRIES))
            depth = i + 1;
    }
    return depth;
}

static bool is_beyond_allocator(const struct frame *frame)
{
    return !is_allocator_plumbing(frame);
}

/* The stack's depth if there is none. */
static size_t find_frame(const struct stack *stack, size_t from, bool (*test)(const struct frame *))
{
    while (from < stack->depth && !test(stack->frames[from]))
        from++;
    return from;
}

static size_t nearest_named(const struct stack *stack, size_t index)
{
    const char *module = stack->frames[index]->module;

    for (size_t i = index; module && i < MIN(stack->depth, index + MOST_NAMELESS_FRAMES + 1); i++) {
        const struct frame *frame = stack->frames[i];

        if (!frame->module || strcmp(frame->module, module) != 0)
            break;
        if (frame->function && is_beyond_allocator(frame))
            return i;
    }
    return index;
}

/* From the best to the least. The last gives a JVM's own threads their own function. */
static size_t headline_index(const struct stack *stack)
{
    size_t index = find_frame(stack, 0, is_users_own);

    if (index == stack->depth)
        index = find_frame(stack, 0, is_managed);
    if (index < stack->depth)
        return index;
    index = find_frame(stack, stack_allocator_depth(stack), is_beyond_allocator);
    return index < stack->depth ? nearest_named(stack, index) : 0;
}

const struct frame *headline_frame(const struct stack *stack)
{
    return stack->depth > 0 ? stack->frames[headline_index(stack)] : NULL;
}

const struct frame *headline_library_frame(const struct stack *stack)
{
    const struct frame *chosen = NULL;
    size_t index = headline_index(stack);

    if (stack->depth == 0 || stack->frames[index]->language == LANGUAGE_NATIVE)
        return NULL;
    for (size_t allocator = stack_allocator_depth(stack); index-- > allocator;) {
        const struct frame *frame = stack->frames[index];

        if (!frame->function || frame_is_plumbing(frame))
            continue;
        if (!chosen && frame->language != LANGUAGE_NATIVE)
            return frame;
        if (!chosen || (frame->line > 0 && !is_c_library(frame)))
            chosen = frame;
    }
    return chosen;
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
