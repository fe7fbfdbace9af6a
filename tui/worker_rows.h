/* Rows for workers and pools: as they are now, as they were at the cursor, or since the mark. */
#pragma once

#include "tui/view.h"

/* Each adds nothing for what did not exist at the cursor, or has not changed since the mark. */
void add_worker_row(struct view *view, const struct worker_picture *worker);
void add_pool_rows(struct view *view, const struct worker_picture *worker);
