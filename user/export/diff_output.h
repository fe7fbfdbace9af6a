/* A diff, for people and for scripts. */
#pragma once

#include "user/model/diff.h"

#include <stdio.h>

void diff_write_text(const struct diff *diff, FILE *out);

/* Has every stack that changed, which the text has not. */
void diff_write_json(const struct diff *diff, FILE *out);
