/* Text helpers, above all to make a target's text safe to pass on. The caller frees each copy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the UTF-8 sequence at `bytes`, or 0 if it is invalid. The locale plays no part. */
size_t text_decode_utf8(const unsigned char *bytes, uint32_t *code_point);

/* Each byte that is not part of valid UTF-8 becomes U+FFFD. */
char *text_to_utf8(const char *text);

/* For terminals: invalid bytes, control characters and direction overrides become \xNN. */
char *text_to_printable(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* How many bytes must be inserted, deleted or changed to turn one into the other. */
size_t text_edit_distance(const char *from, const char *to);

/* What follows the last slash; points into `path`. */
const char *path_basename(const char *path);

/* A command line with each path in it cut to its last part. */
char *text_without_directories(const char *command);
