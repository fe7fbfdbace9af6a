#include "user/base/text.h"

#include "user/base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const char REPLACEMENT_CHARACTER[] = "\xef\xbf\xbd";

size_t text_decode_utf8(const unsigned char *bytes, uint32_t *code_point)
{
    static const uint32_t SMALLEST_OF_LENGTH[] = {0, 0, 0x80, 0x800, 0x10000};

    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code_point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code_point >= 0xd800 && *code_point <= 0xdfff;
    if (is_surrogate || *code_point < SMALLEST_OF_LENGTH[length] || *code_point > 0x10ffff)
        return 0;
    return length;
}

static bool is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

static char *rewrite(const char *text, bool for_terminal)
{
    char *result = must_calloc(strlen(text) + 1, sizeof("\\xNN") - 1);
    char *out = result;

    for (const unsigned char *in = (const unsigned char *)text; *in;) {
        uint32_t code_point;
        size_t length = text_decode_utf8(in, &code_point);

        if (length > 0 && !(for_terminal && is_control(code_point))) {
            out = mempcpy(out, in, length);
            in += length;
        } else {
            out +=
                for_terminal ? sprintf(out, "\\x%02x", *in) : sprintf(out, REPLACEMENT_CHARACTER);
            in++;
        }
    }
    return result;
}

char *text_to_utf8(const char *text)
{
    return rewrite(text, false);
}

char *text_to_printable(const char *text)
{
    return rewrite(text, true);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

size_t text_edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    AUTO_FREE size_t *row = must_calloc(length + 1, sizeof(*row));

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (*from != to[j - 1]);
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *text_without_directories(const char *command)
{
    char *result = must_strdup(command);
    char *word = result;
    char *out = result;

    for (const char *in = command; *in; in++) {
        if (*in == '/' && in[1] && in[1] != ' ')
            out = word;
        else
            *out++ = *in;
        if (*in == ' ' || *in == '=')
            word = out;
    }
    *out = '\0';
    return result;
}
