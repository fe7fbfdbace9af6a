/*
 * Reads the mouse. ncurses only switches its reports on and off: its own reading loses a click that
 * arrives together with its release, and blocks after an event that was not asked for.
 */
#pragma once

#include "tui/input.h"

#include <stdbool.h>

/* Call once the screen is open and reads function keys. False if the terminal has no mouse. */
bool mouse_enable(void);

/* False unless `code`, from getch(), begins a report. */
bool mouse_read(int code, struct input *input);
