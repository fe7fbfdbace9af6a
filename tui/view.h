/* What is selected. Selections name a worker or a stack, so they stay put as rows reorder. */
#pragma once

#include "tui/layout.h"
#include "user/model/snapshot.h"

/* A zeroed one follows the top row of each pane until a key moves it. */
struct view {
    const struct snapshot *snapshot;
    enum pane focus;
    bool has_worker;
    uint64_t worker_id;
    bool has_stack;
    uint64_t stack_key;
    size_t frame;
};

/* NULL where there is none. */
const struct worker_picture *view_worker(const struct view *view);
const struct site *view_site(const struct view *view);

/* A cut stack has one more row than frames, which says why. */
size_t view_row_count(const struct view *view, enum pane pane);
size_t view_selected_row(const struct view *view, enum pane pane);

/* Moves the selection in the pane that has the focus, as far as it can go. */
void view_move(struct view *view, long rows);
