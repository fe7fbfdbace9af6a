/* Draws the view's rows under a heading, scrolled so that the selected one is in sight. */
#pragma once

#include "tui/columns.h"

/* A column is shown from one width of the table, and below another if that is not 0. */
struct column_use {
    const struct column *column;
    int from_width;
    int below_width;
};

struct table {
    const struct column_use *columns; /* ends with a zeroed one */
    size_t first_row;                 /* those before it are the page's to draw */
    const char *if_empty;
};

void table_draw(struct view *view, struct area area, struct table table);

/* The two that several pages have. */
void table_draw_workers(struct view *view, struct area area, size_t first_row);
void table_draw_stacks(struct view *view, struct area area);

/* Lines for the heading and all rows from `first_row`, or for saying that there are none. */
int table_height(const struct view *view, size_t first_row);
