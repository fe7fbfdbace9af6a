#include "tests/unit/unit.h"

#include "user/model/headline.h"

#define PYTHON(name, path)                                                         \
    {                                                                              \
        .function = (name), .file = (path), .line = 1, .language = LANGUAGE_PYTHON \
    }
#define JVM(name)                                               \
    {                                                           \
        .function = (name), .line = 1, .language = LANGUAGE_JVM \
    }
#define NATIVE(name, library)                   \
    {                                           \
        .function = (name), .module = (library) \
    }
#define WITH_LINE(name, library)                                          \
    {                                                                     \
        .function = (name), .module = (library), .file = "a.c", .line = 1 \
    }

#define assert_headline(headline, library, ...)                        \
    do {                                                               \
        static const struct frame FRAMES[] = {__VA_ARGS__};            \
        check_headline(FRAMES, ARRAY_SIZE(FRAMES), headline, library); \
    } while (0)

static void check_headline(const struct frame *fields, size_t count, const char *headline,
                           const char *library)
{
    frame_list frames = {0};

    for (size_t i = 0; i < count; i++)
        vec_push(&frames, frame_create(&fields[i]));
    struct stack *stack = stack_create(1, CUT_NONE, &frames);
    const struct frame *beneath = headline_library_frame(stack);

    assert_string_equal(headline_frame(stack)->function ?: "", headline);
    assert_string_equal(beneath ? beneath->function : "", library);
    stack_release(stack);
    vec_for_each (frame, &frames)
        frame_release(*frame);
    vec_free(&frames);
}

static void the_users_line_stands_above_the_library_that_it_called(void **state)
{
    assert_headline("train", "Linear.forward", NATIVE("c10::alloc_cpu(unsigned long)", "libc10.so"),
                    NATIVE("at::empty()", "libtorch_cpu.so"),
                    PYTHON("Linear.forward", "/v/lib/python3.12/site-packages/torch/linear.py"),
                    PYTHON("Module._call_impl", "/v/lib/python3.12/site-packages/torch/module.py"),
                    NATIVE("slot_tp_call", "python3.12"), PYTHON("train", "/job/train.py"),
                    PYTHON("<module>", "/job/train.py"));
    assert_headline("Job.step", "org.apache.mxnet.NDArray.at", NATIVE("create", "libmxnet.so"),
                    JVM("org.apache.mxnet.LibInfo.create"), JVM("org.apache.mxnet.NDArray.at"),
                    JVM("Job$$Lambda$1/0x1.apply"), JVM("Job.step"), JVM("Job.main"));
}

static void a_native_method_gives_way_to_its_caller(void **state)
{
    assert_headline("Job.step", "Job.create", {.function = "Job.create", .language = LANGUAGE_JVM},
                    JVM("Job.step"));
}

static void native_code_with_lines_is_followed_down(void **state)
{
    assert_headline("job", "decode_frame", WITH_LINE("fopen", "libc.so.6"),
                    WITH_LINE("decode_frame", "libcodec.so"), WITH_LINE("decode", "libcodec.so"),
                    NATIVE("ffi_call", "libffi.so.8"), PYTHON("job", "job.py"));
    assert_headline("job", "decode", NATIVE("decode_frame", "libcodec.so"),
                    NATIVE("decode", "libcodec.so"), PYTHON("job", "job.py"));
}

static void the_interpreter_is_no_library(void **state)
{
    assert_headline("job", "", NATIVE("list_resize", "libpython3.9.so.1.0"),
                    NATIVE("_PyEval_EvalFrameDefault", "server"), PYTHON("job", "job.py"));
}

static void without_own_code_the_next_best_frame_stands(void **state)
{
    assert_headline("Queue._feed", "", NATIVE("PyBytes_FromString", "python3.11"),
                    PYTHON("Queue._feed", "/usr/lib/python3.11/multiprocessing/queues.py"));
    assert_headline("Arena::grow()", "", NATIVE("malloc", "libc.so.6"),
                    NATIVE("Arena::grow()", "libjvm.so"), NATIVE("start_thread", "libc.so.6"));
}

static void all_beneath_a_built_in_allocator_is_its_own(void **state)
{
    assert_headline("sdsnewlen", "", WITH_LINE("edata_esn_set", "redis-server"),
                    WITH_LINE("je_malloc_default", "redis-server"),
                    WITH_LINE("imalloc_fastpath", "redis-server"),
                    WITH_LINE("zmalloc_usable", "redis-server"),
                    WITH_LINE("sdsnewlen", "redis-server"), WITH_LINE("main", "redis-server"));
    assert_headline("job", "decode", WITH_LINE("arena_slab_alloc", "libcodec.so"),
                    WITH_LINE("je_malloc", "libcodec.so"), WITH_LINE("decode", "libcodec.so"),
                    PYTHON("job", "job.py"));
}

static void an_address_gives_way_to_a_near_name_in_its_own_file(void **state)
{
    static const struct frame CALLBACK[] = {NATIVE(NULL, "app"), NATIVE("g_idle", "libglib.so")};
    static const struct frame FAR[] = {NATIVE(NULL, "app"), NATIVE(NULL, "app"),
                                       NATIVE(NULL, "app"), NATIVE(NULL, "app"),
                                       NATIVE("main", "app")};

    assert_headline("CompleteCachedPlan", "", NATIVE(NULL, "postgres"),
                    NATIVE("palloc", "postgres"), NATIVE(NULL, "postgres"),
                    NATIVE("CompleteCachedPlan", "postgres"), NATIVE("main", "postgres"));
    check_headline(CALLBACK, ARRAY_SIZE(CALLBACK), "", "");
    check_headline(FAR, ARRAY_SIZE(FAR), "", "");
}

RUN_TESTS(TEST(all_beneath_a_built_in_allocator_is_its_own),
          TEST(an_address_gives_way_to_a_near_name_in_its_own_file),
          TEST(a_native_method_gives_way_to_its_caller),
          TEST(the_users_line_stands_above_the_library_that_it_called),
          TEST(native_code_with_lines_is_followed_down), TEST(the_interpreter_is_no_library),
          TEST(without_own_code_the_next_best_frame_stands))
