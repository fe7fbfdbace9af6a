/* Lines of plain text, fitted to the terminal if there is one. */
#pragma once

#include "user/base/stack.h"

#include <stdio.h>

/* Takes printable `text`, and frees it. What doesn't fit is cut; the JSON report has it whole. */
void text_put_line(FILE *out, int indent, char *text);

/* Takes any text, and wraps it, since the end of a sentence matters. */
void text_put_paragraph(FILE *out, int indent, const char *label, const char *text);

/* "... 3 more stacks", unless all were shown. */
void text_put_remainder(FILE *out, int indent, size_t all, size_t shown, const char *noun);

/*
 * Runs of allocator and interpreter frames are folded into one line each, and so is whatever
 * else would leave no room for the headline.
 */
void text_put_stack(FILE *out, const struct stack *stack, size_t most_lines);
