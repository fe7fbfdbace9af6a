#include "user/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_exhausted(struct error *error, const char *action, int cause)
{
    return error_set(error, "cannot %s: %s; raise the limits that `ulimit -a` shows", action,
                     strerror(cause));
}
