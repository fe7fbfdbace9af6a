/* Rows for workers and pools: as they are now, as they were at the cursor, or since the mark. */
#pragma once

#include "tui/view.h"

/* Each adds nothing for what did not exist at the cursor, or has not changed since the mark. */
void add_worker_row(struct view *view, const struct worker_picture *worker);
void add_pool_rows(struct view *view, const struct worker_picture *worker);

/* Whether it has exited and others go on. One that was killed may be the whole story, so is not. */
bool worker_is_bygone(const struct view *view, const struct worker_picture *worker);

/* All workers, filtered and in the page's order, with the bygone last. */
void add_ranked_rows(struct view *view, const struct page *page, bool with_pools);
