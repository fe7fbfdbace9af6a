/* What the fuzz targets share. */
#pragma once

#include "user/base/alloc.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(int condition)
{
    if (!condition)
        abort();
}

/* The input with a NUL after it. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(must_calloc(size + 1, 1), data, size);
}

/* A descriptor of a file that holds the input. */
static inline int fuzz_file(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    fuzz_require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return fd;
}
