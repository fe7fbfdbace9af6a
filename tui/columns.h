/* The columns that tables are made of. */
#pragma once

#include "tui/view.h"

struct column {
    const char *title;
    const char *title_after_mark; /* NULL if it is the same */
    int width;                    /* 0 takes the rest of the line */
    bool is_left_aligned;
    enum order order; /* what a click on its title sorts by */
    void (*draw)(const struct view *view, const struct row *row, struct area cell);
};

/* For workers, roles and pools. */
extern const struct column PID_COLUMN, GREW_COLUMN, MEMORY_COLUMN, RATE_COLUMN, GPU_COLUMN,
    HEAP_COLUMN, HISTORY_COLUMN, LONG_HISTORY_COLUMN, TRACING_COLUMN, COMMAND_COLUMN;

/* For stacks. */
extern const struct column LIVE_RATE_COLUMN, LIVE_COLUMN, BLOCKS_COLUMN, MEAN_COLUMN, WHERE_COLUMN;

/* A size, or its change since the mark, at the right of `cell`. */
void put_amount(const struct view *view, struct area cell, int64_t bytes, bool estimated);
