/* The command line, one word to a line, and with it pool specs, times and counts. */
#include "tests/fuzz/fuzz.h"
#include "user/catalog/registry.h"
#include "user/cli/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    VEC(char *) words = {0};
    struct options options;
    struct registry registry;
    struct error error = {""};

    vec_push(&words, "memwatch");
    for (char *rest = text; rest;)
        vec_push(&words, strsep(&rest, "\n"));
    vec_push(&words, NULL);
    if (options_parse(&options, words.items, &error)) {
        registry_init(&registry, &options.pools);
        registry_free(&registry);
    } else {
        fuzz_require(error.message[0]);
    }
    options_free(&options);
    vec_free(&words);
    return 0;
}
