#include "user/base/units.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const char DIGITS[] = "0123456789";

static struct short_text format_scaled(const char *sign, double bytes, const char *suffix)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    struct short_text result;
    size_t unit = 0;

    /* The thresholds are where rounding would add a digit. */
    for (; fabs(bytes) >= 999.5 && unit + 1 < ARRAY_SIZE(UNITS); unit++)
        bytes /= 1000;
    int decimals = unit > 0 && fabs(bytes) < 99.95;
    snprintf(result.text, sizeof(result.text), "%s%.*f %s%s", sign, decimals, bytes, UNITS[unit],
             suffix);
    return result;
}

static struct short_text format_signed(double bytes, const char *suffix)
{
    if (fabs(bytes) < 1)
        return (struct short_text){"0"};
    return format_scaled(bytes > 0 ? "+" : "", bytes, suffix);
}

struct short_text format_bytes(double bytes)
{
    return format_scaled("", bytes, "");
}

struct short_text format_change(double bytes)
{
    return format_signed(bytes, "");
}

struct short_text format_rate(double bytes_per_second)
{
    return format_signed(bytes_per_second, "/s");
}

struct short_text format_count(uint64_t count)
{
    char digits[24];
    struct short_text result = {""};
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    char *out = result.text;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text format_duration(double seconds)
{
    struct short_text result;
    int whole = (int)lround(seconds);

    if (whole < MINUTE)
        snprintf(result.text, sizeof(result.text), "%ds", whole);
    else if (whole < HOUR)
        snprintf(result.text, sizeof(result.text), "%dm%02ds", whole / MINUTE, whole % MINUTE);
    else
        snprintf(result.text, sizeof(result.text), "%dh%02dm", whole / HOUR, whole % HOUR / MINUTE);
    return result;
}

struct unit {
    const char *name;
    double size;
};

/* By hand, since strtod() follows the locale and takes "inf" and "0x10" for numbers. */
static bool read_decimal(const char **cursor, double *value)
{
    const char *text = *cursor;
    size_t digits = 0;

    for (*value = 0; *text && strchr(DIGITS, *text); text++, digits++)
        *value = *value * 10 + (*text - '0');
    if (*text == '.') {
        double place = 1;
        for (text++; *text && strchr(DIGITS, *text); text++, digits++)
            *value += (*text - '0') * (place /= 10);
    }
    *cursor = text;
    return digits > 0 && isfinite(*value);
}

/* 0 if the first `length` bytes are no unit's name. The list ends with a nameless one. */
static double size_of_unit(const char *text, size_t length, const struct unit *units,
                           int (*compare)(const char *, const char *, size_t))
{
    while (units->name &&
           (strlen(units->name) != length || compare(text, units->name, length) != 0))
        units++;
    return units->size;
}

static double seconds_in(const char *unit)
{
    static const struct unit UNITS[] = {{"", 1},         {"ms", 0.001}, {"s", 1},   {"m", MINUTE},
                                        {"min", MINUTE}, {"h", HOUR},   {"d", DAY}, {0}};

    return size_of_unit(unit, strlen(unit), UNITS, strncmp);
}

bool parse_duration(const char *text, double *seconds)
{
    double value;

    if (!read_decimal(&text, &value) || value * seconds_in(text) <= 0)
        return false;
    *seconds = value * seconds_in(text);
    return true;
}

bool parse_rate(const char *text, double *bytes_per_second)
{
    static const struct unit UNITS[] = {{"", 1},          {"B", 1},         {"kB", 1e3},
                                        {"MB", 1e6},      {"GB", 1e9},      {"KiB", 1 << 10},
                                        {"MiB", 1 << 20}, {"GiB", 1 << 30}, {0}};
    const char *slash = strchr(text, '/');
    double value;

    if (!slash || !slash[1] || !read_decimal(&text, &value))
        return false;
    text += *text == ' ';
    double bytes = size_of_unit(text, (size_t)(slash - text), UNITS, strncasecmp);
    if (bytes == 0 || seconds_in(slash + 1) == 0)
        return false;
    *bytes_per_second = value * bytes / seconds_in(slash + 1);
    return true;
}

bool parse_percent(const char *text, double *share)
{
    double value;

    if (!read_decimal(&text, &value) || text[*text == '%'] != '\0' || value <= 0 || value > 100)
        return false;
    *share = value / 100;
    return true;
}

bool parse_count(const char *text, uint64_t most, uint64_t *count)
{
    if (*text == '\0' || text[strspn(text, DIGITS)] != '\0')
        return false;

    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (errno != 0 || value > most)
        return false;
    *count = value;
    return true;
}
