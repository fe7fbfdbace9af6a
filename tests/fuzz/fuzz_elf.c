/* All that is done with a file that a target has mapped. */
#include "tests/fuzz/fuzz.h"
#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"
#include "user/elf/unwind_rows.h"
#include "user/runtime/runtime_file.h"
#include "user/symbolize/native.h"
#include "user/trace/probe_plan.h"

#include <sys/param.h>

enum { MOST_NAMED = 20, WINDOW = 64 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Changes bytes in place, since moving them would spoil every offset and end the parse at once. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (size < WINDOW || seed % 100 == 0)
        return LLVMFuzzerMutate(data, size, most);
    LLVMFuzzerMutate(data + MIN(seed / 100 % size, size - WINDOW), WINDOW, WINDOW);
    return size;
}

struct naming {
    struct native_symbolizer *symbolizer;
    unsigned count;
};

static void plan_probes(Elf *elf)
{
    pool_spec_list specs = {0};
    struct registry registry;
    struct probe_plan plan;
    struct error error;

    fuzz_require(pool_specs_add(
        &specs, "name=own,alloc=codec_scratch,size=arg1,free=codec_decode,ptr=arg1", &error));
    registry_init(&registry, &specs);
    probe_plan_make(&plan, &registry, elf, NULL);
    for (size_t group = 0; group < PROBE_GROUPS; group++)
        fuzz_require(plan.groups[group].offsets.count == plan.groups[group].cookies.count);
    probe_plan_free(&plan);
    registry_free(&registry);
    pool_specs_free(&specs);
}

/* The unwinder's binary search needs the rows in order, whatever the damage. */
static void build_rows(Elf *elf)
{
    const atomic_bool cancelled = false;
    unwind_row_list rows = {0};
    struct error error;

    unwind_rows_build(elf, &cancelled, &rows, &error);
    for (size_t i = 1; i < rows.count; i++)
        fuzz_require(rows.items[i - 1].address <= rows.items[i].address);
    vec_free(&rows);
}

static void name_function(const struct elf_symbol *symbol, void *context)
{
    struct naming *naming = context;
    frame_list frames = {0};

    if (naming->count++ >= MOST_NAMED)
        return;
    native_symbolizer_name(naming->symbolizer, symbol->address + symbol->size / 2, &frames);
    fuzz_require(frames.count > 0);
    vec_free(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    AUTO_CLOSE int fd = fuzz_file(data, size);
    AUTO_ELF Elf *elf = elf_file_open(fd, &error);

    if (!elf) {
        elf_file_is_foreign(fd);
        return 0;
    }
    struct runtime_file runtime;
    runtime_file_read(&runtime, elf);
    runtime_file_free(&runtime);
    plan_probes(elf);
    build_rows(elf);

    struct debug_files debug = debug_files_find(elf, -1, "/input");
    struct naming naming = {native_symbolizer_create("input", fd, debug), 0};
    elf_visit_functions(elf, name_function, &naming);
    native_symbolizer_destroy(naming.symbolizer);
    debug_files_close(&debug);
    return 0;
}
