/*
 * A stand-in for an allocator that memwatch has no row for. It
 * offsets glibc's blocks by a header.
 */
#include <stddef.h>
#include <stdlib.h>

enum { HEADER = 16 };

void *__libc_malloc(size_t size);
void __libc_free(void *block);

void *malloc(size_t size)
{
    char *block = __libc_malloc(size + HEADER);

    return block ? block + HEADER : NULL;
}

void free(void *ptr)
{
    if (ptr)
        __libc_free((char *)ptr - HEADER);
}
