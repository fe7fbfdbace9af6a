/* Reads what a command wrote for a terminal as plain lines. */
#pragma once

/*
 * Moves `*output` past its first line. Escape sequences are dropped, tabs become spaces, and of a
 * line that was redrawn, as a progress bar is, the last state is kept. The caller frees it.
 */
char *transcript_next_line(const char **output);
