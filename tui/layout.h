/* Shares the screen's lines among the panes. A pure function, so that it is tested at every size.
 */
#pragma once

#include <stddef.h>

enum pane {
    PANE_WORKERS,
    PANE_STACKS,
    PANE_FRAMES,
    PANES,
};

/* A pane is a heading line and then its rows. One of height 0 is not shown. */
struct band {
    int top;
    int height;
};

struct screen_layout {
    struct band title;
    struct band notice;
    struct band panes[PANES];
    struct band memory; /* the selected worker's pools and CUDA; it lies below the workers */
    struct band keys;
};

struct screen_layout layout_screen(int lines, size_t worker_count, size_t memory_lines);
