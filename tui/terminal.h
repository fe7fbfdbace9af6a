/* The real terminal: shows a canvas, and reads keys and the mouse. There is only ever one. */
#pragma once

#include "tui/canvas.h"
#include "tui/input.h"

/* Whether standard output is a terminal that can move its cursor. */
bool terminal_is_capable(void);

bool terminal_open(void);
void terminal_close(void);

/* Fits the canvas to the terminal's size and character set, and returns all of it, blank. */
struct area terminal_prepare(struct canvas *canvas);
void terminal_show(const struct canvas *canvas);

/* Makes the next terminal_show() send every cell, as after something else has written there. */
void terminal_forget(void);

/* False if nothing is waiting. */
bool terminal_read(struct input *input);
