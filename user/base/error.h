/* Errors carry their own message. Library code fills one in and prints nothing. */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024]; /* the cause, then "; " and the remedy */
};

/* Returns false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a thread, descriptor or mapping that could not be had. `cause` is an errno value. */
bool error_set_exhausted(struct error *error, const char *action, int cause);
