/*
 * Linked into the static build only. A library loaded there would bring the
 * machine's C library into a process that has another, so none is.
 */
#include <stddef.h>

void *__wrap_dlopen(const char *name, int flags);

void *__wrap_dlopen(const char *name, int flags)
{
    (void)name;
    (void)flags;
    return NULL;
}
