/* Curves and shares, drawn in block characters. */
#pragma once

#include "tui/view.h"

/* Between its points a curve is straight; before the first and after the last it is level. */
int64_t curve_at(const curve *points, double time);

/* From its first point to the snapshot's time, with axes, the mark and the cursor. */
void chart_draw(struct view *view, struct area area, const curve *points);

/* The last two minutes before `end`, on one line. */
void sparkline_draw(struct area line, const curve *points, double end, enum style style);

/*
 * Fills `share` of `width` columns, but at least one if it is
 * above 0, and takes them off `line`.
 */
void bar_put(struct area *line, enum style style, const char *character, double share, int width);
