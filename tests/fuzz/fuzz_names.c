/* A name or output that a target has chosen, on its way to the terminal or the report. */
#include "tests/fuzz/fuzz.h"
#include "tui/transcript.h"
#include "user/base/text.h"
#include "user/model/headline.h"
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
    free(headline_name(name));
    free(text_without_directories(name));
    for (const char *rest = name; *rest;)
        free(transcript_next_line(&rest));
    for (const char *byte = printable; *byte; byte++)
        fuzz_require((uint8_t)*byte >= ' ' && *byte != 0x7f);
    fuzz_require(strcmp(valid, printable) == 0);
    return 0;
}
