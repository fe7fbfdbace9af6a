#include "user/runtime/python_build.h"

#include "user/elf/decode.h"
#include "user/elf/eh_frame.h"
#include "user/elf/elf_file.h"

#include <string.h>
#include <sys/param.h>

enum {
    OLDEST_MINOR = 8,
    NEWEST_MINOR = 14,
    FIRST_SELF_DESCRIBING_MINOR = 13,
    FINAL_RELEASE = 0xf,
    LARGEST_LOOP = 1 << 20,
};

#define UP_TO_3_10                                                                    \
    .interpreters = 32, .interpreter_threads = 8, .thread_next = 8, .thread_id = 176, \
    .thread_frame = 24, .frame_size = 112, .frame_previous = 24, .frame_code = 32,    \
    .code_name = 112, .code_file = 104, .code_lines = 120, .code_first_line = 40,     \
    .ascii_size = 48, .unicode_size = 72, .weave = WEAVE_BY_ADDRESS

#define FROM_3_11                                                                  \
    .thread_next = 8, .frame_instruction = 56, .code_name = 128, .code_file = 112, \
    .code_lines = 136, .format = CODE_PYTHON_3_11

#define FROM_3_12                                                                             \
    FROM_3_11, .frame_previous = 8, .frame_code = 0, .code_first_line = 68, .ascii_size = 40, \
               .unicode_size = 56, .code_version = 92, .weave = WEAVE_BY_SHIM

/* By minor version. `interpreters` is an offset in _PyRuntime. */
static const struct python_layout LAYOUTS[NEWEST_MINOR + 1] = {
    [8] = {UP_TO_3_10, .frame_instruction = 104, .format = CODE_PYTHON_3_8},
    [9] = {UP_TO_3_10, .frame_instruction = 104, .format = CODE_PYTHON_3_8},
    [10] = {UP_TO_3_10, .frame_instruction = 96, .format = CODE_PYTHON_3_10},
    [11] = {FROM_3_11, .interpreters = 40, .interpreter_threads = 16, .thread_id = 152,
            .thread_frame = 56, .thread_has_cframe = true, .cframe_frame = 8, .frame_size = 72,
            .frame_previous = 48, .frame_code = 32, .frame_entry = 68, .code_first_line = 72,
            .code_instructions = 184, .ascii_size = 48, .unicode_size = 72,
            .weave = WEAVE_BY_CFRAME},
    [12] = {FROM_3_12, .interpreters = 40, .interpreter_threads = 72, .thread_id = 136,
            .thread_frame = 56, .thread_has_cframe = true, .cframe_frame = 0, .frame_size = 72,
            .frame_entry = 70, .code_instructions = 192},
    [13] = {FROM_3_12, .frame_size = 72, .frame_entry = 70, .code_instructions = 200},
    [14] = {FROM_3_12, .frame_size = 80, .frame_entry = 74, .code_instructions = 208},
};

/* From 3.13, _PyRuntime opens with a table of offsets. These are indexes of its words. */
enum {
    TABLE_WORDS = 64,
    IS_FREE_THREADED = 2,
    INTERPRETERS = 5,
    NEXT_INTERPRETER = 8,
    THREADS = 9
};

static const struct table_indexes {
    uint8_t thread_frame, thread_id, frame_instruction, frame_owner, code_lines, code_instructions;
} INDEXES[NEWEST_MINOR + 1] = {
    [13] = {23, 24, 31, 33, 38, 43},
    [14] = {26, 27, 34, 36, 43, 48},
};

/* The offsets in large structures move with a build's options. The others must be as expected. */
static bool apply_table(Elf *elf, uint64_t runtime, unsigned minor, struct python_layout *layout,
                        struct error *error)
{
    const struct table_indexes *index = &INDEXES[minor];
    uint64_t table[TABLE_WORDS];
    const void *bytes = elf_file_bytes_at(elf, runtime, sizeof(table));

    if (!bytes || memcmp(bytes, "xdebugpy", sizeof(table[0])) != 0)
        return error_set(error, "Python 3.%u without its table of offsets", minor);
    memcpy(table, bytes, sizeof(table));
    if (table[IS_FREE_THREADED])
        return error_set(error, "free-threaded Python 3.%u", minor);
    if (table[index->frame_instruction] != layout->frame_instruction ||
        table[index->frame_owner] != layout->frame_entry ||
        table[index->code_lines] != layout->code_lines ||
        table[index->code_instructions] != layout->code_instructions)
        return error_set(error, "Python 3.%u with unusual structures", minor);
    layout->interpreters = table[INTERPRETERS];
    layout->interpreter_next = (uint16_t)table[NEXT_INTERPRETER];
    layout->interpreter_threads = (uint16_t)table[THREADS];
    layout->thread_frame = (uint16_t)table[index->thread_frame];
    layout->thread_id = (uint16_t)table[index->thread_id];
    return true;
}

/* Before 3.11 a file does not state its version, but each brought new functions. */
static bool read_minor(Elf *elf, const struct runtime_symbols *symbols, unsigned *minor,
                       struct error *error)
{
    uint64_t address = symbols->of[SYMBOL_PYTHON_VERSION].start;

    if (address == 0) {
        *minor = symbols->of[SYMBOL_PYTHON_SINCE_3_10].start  ? 10
                 : symbols->of[SYMBOL_PYTHON_SINCE_3_9].start ? 9
                                                              : OLDEST_MINOR;
        return symbols->of[SYMBOL_PYTHON_SINCE_3_8].start || error_set(error, "Python before 3.8");
    }
    const uint8_t *version = elf_file_bytes_at(elf, address, sizeof(uint32_t));
    if (!version)
        return error_set(error, "Python of no known version");
    *minor = version[2];
    if (version[3] != 3 || *minor < OLDEST_MINOR || *minor > NEWEST_MINOR)
        return error_set(error, "Python %u.%u", version[3], *minor);
    return version[0] >> 4 == FINAL_RELEASE || error_set(error, "a preview of Python 3.%u", *minor);
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* It has no symbol once the file is stripped. It is where most of the loop's jumps out lead. */
static struct address_span find_cold_part(Elf *elf, struct address_span loop)
{
    struct code code = {loop.start, .size = MIN(loop.size, LARGEST_LOOP)};
    struct function_exits exits = {0};
    address_range_list functions = {0};
    address_list targets = {0};
    struct address_span cold = {0};
    struct error ignored; /* whoever builds the unwind table reports it */

    code.bytes = elf_file_bytes_at(elf, code.address, code.size);
    if (code.bytes)
        decode_exits(&code, &exits);
    vec_for_each (jump, &exits.jumps) {
        if (jump->target != 0)
            vec_push(&targets, jump->target);
    }
    if (targets.count > 0) {
        vec_sort(&targets, compare_addresses);
        eh_frame_functions(elf, &functions, &ignored);
        const struct address_range *range =
            address_ranges_find(&functions, targets.items[targets.count / 2]);
        if (range)
            cold = (struct address_span){range->start, range->end - range->start};
    }
    vec_free(&exits.returns);
    vec_free(&exits.jumps);
    vec_free(&functions);
    vec_free(&targets);
    return cold;
}

static struct address_span find_text(Elf *elf)
{
    elf_segment_list segments = {0};
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;

    elf_file_code_segments(elf, &segments);
    vec_for_each (segment, &segments) {
        start = MIN(start, segment->address);
        end = MAX(end, segment->address + segment->file_size);
    }
    vec_free(&segments);
    return (struct address_span){start, end > start ? end - start : 0};
}

bool python_build_is_interpreter(const struct runtime_symbols *symbols)
{
    return symbols->of[SYMBOL_PYTHON_ANY].start || symbols->of[SYMBOL_PYPY].start;
}

bool python_build_read(Elf *elf, const struct runtime_symbols *symbols,
                       struct python_layout *layout, struct error *error)
{
    uint64_t runtime = symbols->of[SYMBOL_PYTHON_RUNTIME].start;
    unsigned minor = 0;

    if (symbols->of[SYMBOL_PYPY].start)
        return error_set(error, "PyPy");
    if (!read_minor(elf, symbols, &minor, error))
        return false;
    if (!runtime || !symbols->of[SYMBOL_PYTHON_CODE_TYPE].start)
        return error_set(error, "Python 3.%u without its symbols", minor);
    if (symbols->of[SYMBOL_PYTHON_TRACES_REFERENCES].start)
        return error_set(error, "Python 3.%u built with Py_TRACE_REFS", minor);

    struct python_layout found = LAYOUTS[minor];
    if (minor >= FIRST_SELF_DESCRIBING_MINOR && !apply_table(elf, runtime, minor, &found, error))
        return false;
    found.interpreters += runtime;
    found.code_type = symbols->of[SYMBOL_PYTHON_CODE_TYPE].start;
    found.text = find_text(elf);
    found.loop = symbols->of[SYMBOL_PYTHON_LOOP];
    if (found.weave == WEAVE_BY_ADDRESS)
        found.cold_loop = find_cold_part(elf, found.loop);
    *layout = found;
    return true;
}

struct python_layout python_layout_moved(struct python_layout layout, uint64_t bias)
{
    layout.interpreters += bias;
    layout.code_type += bias;
    layout.text.start += bias;
    layout.loop.start += bias;
    layout.cold_loop.start += bias;
    return layout;
}
