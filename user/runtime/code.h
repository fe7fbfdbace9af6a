/* One Python or JVM function, as its runtime stores it, and the frames that are made of it. */
#pragma once

#include "bpf/abi/runtime.h"
#include "user/base/stack.h"

#include <sys/types.h>

struct code_text {
    uint8_t *bytes;
    size_t size;
    unsigned width; /* of a character; 0 for UTF-8 */
};

/* A zeroed one is empty. */
struct managed_code {
    struct code_text parts[CODE_PARTS];
    enum code_format format;
    int first_line;
};

/* Ignores what would make a part longer than any may be. */
void managed_code_append(struct managed_code *code, enum code_part part, unsigned width,
                         const void *bytes, size_t size);

/* Looks up the class of a function from before Python 3.11, in the files of process `pid`. */
void managed_code_qualify(struct managed_code *code, pid_t pid);

/* A new frame. Its function is NULL if the name is missing. */
struct frame *managed_code_frame(const struct managed_code *code, uint32_t position);

void managed_code_free(struct managed_code *code);
