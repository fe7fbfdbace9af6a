#include "user/base/alloc.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_KEPT_BYTES = 1 << 20 };

static void (*last_act)(void);

void alloc_set_last_act(void (*act)(void))
{
    last_act = act;
}

/* Left alone, glibc raises both limits after the first large file, and each thread keeps its peak.
 */
void alloc_stay_lean(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT_BYTES);
}

void *must_exist(void *block)
{
    if (block)
        return block;
    if (last_act)
        last_act();
    fputs("memwatch: out of memory; raise its limit, or lower --max-stacks\n", stderr);
    _exit(EXIT_FAILURE);
}

void *must_calloc(size_t count, size_t size)
{
    return must_exist(calloc(count ? count : 1, size));
}

void *must_realloc(void *block, size_t count, size_t size)
{
    return must_exist(reallocarray(block, count ? count : 1, size));
}

char *must_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_exist(length < 0 ? NULL : text);
}

char *must_strdup(const char *text)
{
    return text ? must_exist(strdup(text)) : NULL;
}

void free_pointee(void *pointer_to_block)
{
    free(*(void **)pointer_to_block);
}

void close_pointee(const int *fd)
{
    int cause = errno; /* the scope may be ending because of it */

    if (*fd >= 0)
        close(*fd);
    errno = cause;
}
