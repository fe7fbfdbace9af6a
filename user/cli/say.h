/* memwatch's own lines on standard error. */
#pragma once

#include "user/base/error.h"

/* Prints "memwatch: " and the text as one line, with control characters escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says the error, and returns `status`. */
int say_failure(const struct error *error, int status);
