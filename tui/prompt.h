/*
 * Questions that take over the keyboard: what to search for, what
 * to filter by, whether to trace.
 */
#pragma once

#include "tui/view.h"

void prompt_open(struct view *view, int prompt);
void prompt_handle(struct view *view, int key);

/* Draws the open one: text on `line`, or a question in the middle of `screen`. */
void prompt_draw(struct view *view, struct area line, struct area screen);

/* Selects the next match, going round at the end. With 0, the selected row is tried first. */
void search_on(struct view *view, int direction);
