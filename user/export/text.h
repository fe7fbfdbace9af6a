/* A snapshot as plain text. */
#pragma once

#include "user/model/snapshot.h"

#include <stdio.h>

/* A few lines, for each refresh: the top workers, and the top stacks of the first. */
void text_write_update(const struct snapshot *snapshot, FILE *out);

/* For the end: more workers, their stacks with callers, and the blind spots. */
void text_write_summary(const struct snapshot *snapshot, FILE *out);

/* For a terminal, where the summary's first lines scroll away: the top findings once more. */
void text_write_conclusion(const struct snapshot *snapshot, FILE *out);
