/*
 * All that follows pointers through an interpreter's or a JVM's memory. The input is the layout,
 * which a JVM dictates, and then that memory.
 */
#include "tests/fuzz/fuzz.h"

#include "bpf/hotspot_step_x86_64.h"
#include "bpf/python_step.h"
#include "user/runtime/hotspot_build.h"
#include "user/runtime/hotspot_method.h"
#include "user/runtime/jvm_memory.h"

#include <sys/param.h>
#include <sys/uio.h>

enum { MOST_STEPS = 8 };

struct start {
    struct runtime_layout layout;
    struct unwind_cursor native;
    uint64_t thread_id;
    uint64_t method, fields, types;
    uint8_t is_in_code_heap;
};

static const uint8_t *memory;
static size_t memory_size;

/* Addresses wrap around, so that any pointer leads somewhere. A read can still run off the end. */
static size_t copy_out(uint64_t address, void *bytes, size_t size)
{
    size_t offset = address % memory_size;
    size_t count = address ? MIN(size, memory_size - offset) : 0;

    memcpy(bytes, memory + offset, count);
    return count;
}

/* As in BPF, a failed read leaves zeroes. */
static bool read_target(__u64 address, void *bytes, __u32 size)
{
    if (copy_out(address, bytes, size) == size)
        return true;
    memset(bytes, 0, size);
    return false;
}

static bool read_target_word(__u64 address, __u64 *word)
{
    return read_target(address, word, sizeof(*word));
}

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *here, unsigned long here_count,
                                const struct iovec *there);

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *here, unsigned long here_count,
                                const struct iovec *there)
{
    return (ssize_t)copy_out((uint64_t)there->iov_base, here->iov_base, here->iov_len);
}

static void walk_python(struct managed_walk *walk, uint64_t thread_id)
{
    python_start(walk, thread_id);
    for (int step = 0; step < MOST_STEPS && walk->python.phase != PYTHON_DONE; step++) {
        if (python_step(walk) != STEP_FRAME)
            continue;
        python_describe(walk);
        fuzz_require(walk->position <= POSITION_UNKNOWN);
        fuzz_require(walk->code.parts[PART_NAME].size <= LONGEST_CODE_TEXT);
        fuzz_require(walk->code.parts[PART_LINES].size <= LONGEST_LINE_TABLE);
    }
}

static void name_method(const struct managed_walk *walk)
{
    struct managed_code code = {.format = walk->layout.hotspot.format};

    fuzz_require(walk->position <= POSITION_UNKNOWN);
    hotspot_method_read(getpid(), &walk->layout.hotspot, walk->code.address, &code);
    frame_release(managed_code_frame(&code, walk->position));
    managed_code_free(&code);
}

static void walk_jvm(struct managed_walk *walk, const struct start *start)
{
    struct unwind_cursor native = start->native;
    enum managed_step found = STEP_NOTHING;

    hotspot_load(walk);
    /* Chance alone would hardly ever make the heaps and the program counter agree. */
    if (start->is_in_code_heap) {
        walk->hotspot.heaps[0].memory = (struct address_span){native.pc, 1};
        walk->hotspot.interpreter.size = 0;
    }
    for (int step = 0; step < MOST_STEPS && found != STEP_LOST; step++) {
        found =
            walk->hotspot.scope ? hotspot_step_scope(walk) : hotspot_step(walk, &native, step == 0);
        if (found == STEP_FRAME)
            name_method(walk);
    }
}

static void read_jvm_tables(const struct start *start)
{
    struct runtime_symbols symbols = {0};
    struct hotspot_layout layout = {0};
    struct error error;

    symbols.of[SYMBOL_HOTSPOT_FIELDS].start = start->fields;
    symbols.of[SYMBOL_HOTSPOT_TYPES].start = start->types;
    if (hotspot_build_read(getpid(), &symbols, 0, &layout, &error))
        fuzz_require(layout.call_size > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct start start;

    if (size <= sizeof(start))
        return 0;
    memcpy(&start, data, sizeof(start));
    memory = data + sizeof(start);
    memory_size = size - sizeof(start);

    /* What hotspot_build_read() sees to. */
    start.layout.hotspot.call_size = MAX(start.layout.hotspot.call_size, 1);
    start.layout.hotspot.format = CODE_HOTSPOT_11 + start.layout.hotspot.format % 2;

    walk_python(&(struct managed_walk){.layout = start.layout}, start.thread_id);
    walk_jvm(&(struct managed_walk){.layout = start.layout}, &start);
    name_method(&(struct managed_walk){.layout = start.layout, .code.address = start.method});
    read_jvm_tables(&start);
    fuzz_require(jvm_memory_read(getpid(), &start.layout.hotspot).code_cache_bytes <= INT64_MAX);
    return 0;
}
