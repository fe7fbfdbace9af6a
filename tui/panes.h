/* Draws the three lists: workers, the selected worker's stacks, and the selected stack's frames. */
#pragma once

#include "tui/view.h"

/* `first_row` is the pane's scroll position; it moves as needed to keep the selection in sight. */
void pane_draw(const struct view *view, enum pane pane, struct band band, size_t *first_row);
