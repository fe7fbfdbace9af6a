/*
 * A flame graph with its roots at the top. Its boxes are the
 * view's rows, each before its children.
 */
#pragma once

#include "tui/view.h"

/* Lays out only the boxes that are at least a column wide. Zooming in brings out the others. */
void flame_list(struct view *view, const struct page *page);

uint32_t flame_function(const struct view *view, const struct row *box);

/* To the parent or the widest child; and to a neighbour on the same level. */
void flame_climb(struct view *view, int direction);
void flame_step_aside(struct view *view, int direction);

/* False if the selected box is the one that is zoomed in on. */
bool flame_zoom_in(struct view *view);
void flame_zoom_out(struct view *view);
void flame_reset_zoom(struct view *view);
