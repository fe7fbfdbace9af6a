/* What is copied out of an interpreter or a JVM: names, line tables, counters and source. */
#include "tests/fuzz/fuzz.h"
#include "user/runtime/code.h"
#include "user/runtime/jvm_memory.h"
#include "user/runtime/python_source.h"

#include <string.h>

enum { SETTINGS = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < SETTINGS)
        return 0;
    struct managed_code code = {.format = data[0] % (CODE_FORMATS + 1), .first_line = 1};

    for (enum code_part part = 0; part < CODE_PARTS; part++)
        managed_code_append(&code, part, data[1] % 8, data + SETTINGS, size - SETTINGS);
    struct frame *frame = managed_code_frame(&code, data[2]);
    struct jvm_memory memory = jvm_memory_of_counters(data, size);
    AUTO_FREE char *source = strndup((const char *)data + SETTINGS, size - SETTINGS);
    AUTO_FREE char *name = python_source_qualify(source, "f", data[2]);

    fuzz_require(!name || name[strlen(name) - 1] == 'f');
    fuzz_require(frame->line >= 0 && (frame->file || frame->line == 0));
    fuzz_require(memory.heap_used_bytes <= INT64_MAX);
    frame_release(frame);
    managed_code_free(&code);
    return 0;
}
