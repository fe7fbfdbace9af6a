/*
 * Allocation that cannot fail, and scope-bound cleanup. Out of memory, memwatch
 * exits with a message; the kernel then removes every probe.
 */
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointee)
#define AUTO_CLOSE CLEANUP(close_pointee)

void *must_calloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *must_realloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* For what a library has allocated. */
void *must_exist(void *block) __attribute__((returns_nonnull));

/* Out of memory, `act` is called before the message is written. */
void alloc_set_last_act(void (*act)(void));

/* From now on, large blocks go back to the kernel as soon as they are freed. */
void alloc_stay_lean(void);

/* NULL copies to NULL. */
char *must_strdup(const char *text);

void free_pointee(void *pointer_to_block);
void close_pointee(const int *fd);

/* Takes a descriptor out of an AUTO_CLOSE variable. */
static inline int take_fd(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}
