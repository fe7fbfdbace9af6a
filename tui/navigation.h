/* Moving within a page, and from one to another. These have the form that the key table calls. */
#pragma once

#include "tui/view.h"

void move_by_rows(struct view *view, int rows);
void move_by_pages(struct view *view, int pages);

void go_to_tab(struct view *view, int kind);
void go_to_next_tab(struct view *view, int direction);

/* Opens help or the blind spots above the page in front, or closes them. */
void go_to_aside(struct view *view, int kind);

void open_selected(struct view *view, int unused);
void go_back(struct view *view, int unused);
