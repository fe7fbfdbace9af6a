#include "tui/transcript.h"

#include "user/base/alloc.h"

#include <string.h>

enum { TAB_WIDTH = 8 };

/* Returns the last byte of the sequence, or of the line if that ends first. */
static const char *end_of_escape(const char *escape, const char *end)
{
    const char *next = escape + 1;

    if (next < end && *next == '[') {
        for (next++; next < end && *next >= ' ' && *next < '@';)
            next++;
    } else if (next < end && *next == ']') {
        while (next < end && *next != '\a' && !(*next == '\\' && next[-1] == '\033'))
            next++;
    } else {
        while (next < end && *next >= ' ' && *next < '0')
            next++;
    }
    return next < end ? next : end - 1;
}

char *transcript_next_line(const char **output)
{
    const char *end = strchrnul(*output, '\n');
    char *line = must_calloc((size_t)(end - *output) + 1, TAB_WIDTH);
    size_t length = 0;

    for (const char *in = *output; in < end; in++) {
        if (*in == '\033') {
            in = end_of_escape(in, end);
        } else if (*in == '\r') {
            length = in + 1 < end && in[1] != '\r' ? 0 : length;
        } else if (*in == '\t') {
            do
                line[length++] = ' ';
            while (length % TAB_WIDTH != 0);
        } else {
            line[length++] = *in;
        }
    }
    line[length] = '\0';
    *output = *end ? end + 1 : end;
    return line;
}
