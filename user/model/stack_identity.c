#include "user/model/stack_identity.h"

#include "user/base/text.h"

#include <string.h>

/* 64-bit FNV-1a. uthash's 32 bits would collide among a hundred thousand stacks. */
static const uint64_t HASH_START = 0xcbf29ce484222325;
static const uint64_t HASH_PRIME = 0x100000001b3;

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * HASH_PRIME;
    return hash;
}

static uint64_t mix_number(uint64_t hash, uint64_t number)
{
    return mix_bytes(hash, &number, sizeof(number));
}

static uint64_t mix_prefix(uint64_t hash, const char *text, size_t length)
{
    return mix_number(mix_bytes(hash, text, length), length);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? mix_prefix(hash, text, strlen(text)) : mix_number(hash, UINT64_MAX);
}

uint64_t stack_exact_key(const struct stack *stack)
{
    uint64_t hash = mix_number(HASH_START, stack->cut);

    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];

        hash = mix_text(mix_text(mix_text(hash, frame->function), frame->file), frame->module);
        hash = mix_number(mix_number(hash, frame->address), (uint64_t)frame->line);
        hash = mix_number(hash, frame->language * 2 + frame->inlined);
    }
    return hash;
}

/* Without what an optimiser adds to a function's copies: "parse.isra.0", "f() [clone .cold]". */
static size_t stem_length(const char *function)
{
    static const char *const MARKS[] = {" [clone ", ".isra.", ".constprop.", ".part.",
                                        ".cold",    ".llvm.", ".lto_priv."};
    size_t length = strlen(function);

    for (size_t i = 0; i < ARRAY_SIZE(MARKS); i++) {
        const char *mark = memmem(function, length, MARKS[i], strlen(MARKS[i]));

        length = mark ? (size_t)(mark - function) : length;
    }
    return length;
}

/* A library is known by its name up to the version. A program may well have been renamed. */
static uint64_t unnamed_key(const struct frame *frame)
{
    if (!frame->module || !strstr(frame->module, ".so"))
        return 1;
    return mix_prefix(~HASH_START, frame->module, strcspn(frame->module, ".0123456789"));
}

static uint64_t name_key(const struct frame *frame)
{
    if (!frame->function)
        return unnamed_key(frame);
    if (frame->language == LANGUAGE_NATIVE)
        return mix_prefix(HASH_START, frame->function, stem_length(frame->function));

    /* Every Python file has a "<module>", and many a "main" or "__init__". */
    bool needs_file = frame->language == LANGUAGE_PYTHON && frame->file;
    return mix_text(mix_text(HASH_START, frame->function),
                    needs_file ? path_basename(frame->file) : NULL);
}

uint64_t stack_name_key(const struct stack *stack)
{
    uint64_t hash = mix_number(HASH_START, stack->cut == CUT_FOLDED);
    uint64_t previous = 0;

    for (size_t i = 0; i < stack->depth; i++) {
        uint64_t key = name_key(stack->frames[i]);

        /* How many nameless frames a library takes depends on its build. */
        if (stack->frames[i]->function || key != previous)
            hash = mix_number(hash, key);
        previous = key;
    }
    return hash;
}
