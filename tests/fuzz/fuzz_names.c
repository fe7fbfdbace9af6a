/* A name that a target has chosen, on its way to the terminal or the report. */
#include "tests/fuzz/fuzz.h"
#include "user/base/text.h"
#include "user/symbolize/demangle.h"
#include "user/trace/call_match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *name = fuzz_text(data, size);
    AUTO_FREE char *whole = demangle(name);
    AUTO_FREE char *bare = demangle_bare(name);
    AUTO_FREE char *printable = text_to_printable(whole);
    AUTO_FREE char *valid = text_to_utf8(printable);

    free(call_match_last_word(bare));
    for (const char *byte = printable; *byte; byte++)
        fuzz_require((uint8_t)*byte >= ' ' && *byte != 0x7f);
    fuzz_require(strcmp(valid, printable) == 0);
    return 0;
}
