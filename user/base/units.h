/* Sizes, rates and times as people write them. Sizes are decimal: 1 MB is 1,000,000 bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that a call can stand in an argument list: `format_bytes(n).text`. */
struct short_text {
    char text[32];
};

struct short_text format_bytes(double bytes);           /* "1.5 MB" */
struct short_text format_change(double bytes);          /* "+1.5 MB", or "0" */
struct short_text format_rate(double bytes_per_second); /* "+1.5 MB/s", or "0" */
struct short_text format_count(uint64_t count);         /* "1,500" */
struct short_text format_duration(double seconds);      /* "45s", "2m05s", "3h07m" */

/* Reads "30", "1.5s", "200ms", "5m", "2h" or "7d". The time must be above zero. */
bool parse_duration(const char *text, double *seconds);

/* Reads "1MB/min", "50kB/s", "1.5GiB/h" or "0B/d", as bytes per second. */
bool parse_rate(const char *text, double *bytes_per_second);

/* Reads "10" or "2.5%" as a share, above 0 and up to 1. */
bool parse_percent(const char *text, double *share);

/* Reads a plain decimal number that is no larger than `most`. */
bool parse_count(const char *text, uint64_t most, uint64_t *count);
