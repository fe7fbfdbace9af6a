/* Gives the terminal back if memwatch crashes, or runs out of memory. ncurses is not safe then. */
#pragma once

#include <stddef.h>
#include <termios.h>

/* `steps` are the terminfo strings that undo the dashboard's modes; any may be NULL. */
void rescue_arm(const struct termios *settings, const char *const *steps, size_t count);
void rescue_disarm(void);
