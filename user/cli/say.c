#include "user/cli/say.h"

#include "user/base/alloc.h"
#include "user/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void say(const char *format, ...)
{
    struct error line;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line.message, sizeof(line.message), format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = text_to_printable(line.message);
    fprintf(stderr, "memwatch: %s\n", safe);
}

int say_failure(const struct error *error, int status)
{
    say("%s", error->message);
    return status;
}
