#include "tui/panes.h"

#include "tui/paint.h"
#include "user/model/describe.h"

#include <sys/param.h>

static char *workers_heading(const struct view *view)
{
    (void)view;
    return must_strdup(WORKER_COLUMNS);
}

static char *worker_row(const struct view *view, size_t row)
{
    return describe_worker(view->snapshot->workers.items[row]);
}

static char *stacks_heading(const struct view *view)
{
    const struct worker_picture *worker = view_worker(view);

    if (!worker)
        return must_strdup(SITE_COLUMNS);
    return must_format("%s (worker %d)", SITE_COLUMNS, worker->facts.pid);
}

static char *stack_row(const struct view *view, size_t row)
{
    return describe_site(&view_worker(view)->sites.items[row]);
}

static char *frames_heading(const struct view *view)
{
    if (!view_site(view))
        return must_strdup("   #  CALL STACK");
    return must_format("   #  CALL STACK (%zu of %zu)", view_selected_row(view, PANE_STACKS) + 1,
                       view_row_count(view, PANE_STACKS));
}

static char *frame_row(const struct view *view, size_t row)
{
    const struct stack *stack = view_site(view)->stack;
    AUTO_FREE char *text =
        row < stack->depth ? describe_frame(stack->frames[row]) : describe_cut(stack->cut);

    return must_format("%4zu  %s", row, text);
}

static const struct {
    char *(*heading)(const struct view *view);
    char *(*row)(const struct view *view, size_t row);
} CONTENTS[PANES] = {
    [PANE_WORKERS] = {workers_heading, worker_row},
    [PANE_STACKS] = {stacks_heading, stack_row},
    [PANE_FRAMES] = {frames_heading, frame_row},
};

static enum style style_of_row(const struct view *view, enum pane pane, size_t row, size_t selected)
{
    if (row == selected && pane == view->focus)
        return STYLE_SELECTED;
    if (row == selected && pane != PANE_FRAMES)
        return STYLE_SELECTED_UNFOCUSED;
    if (pane == PANE_WORKERS &&
        view->snapshot->workers.items[row]->facts.exit.reason != STILL_RUNNING)
        return STYLE_QUIET;
    return STYLE_PLAIN;
}

static size_t scroll_to(size_t first, size_t selected, size_t visible, size_t count)
{
    first = MIN(first, count > visible ? count - visible : 0);
    if (selected >= first + visible)
        return selected - visible + 1;
    return MIN(first, selected);
}

void pane_draw(const struct view *view, enum pane pane, struct band band, size_t *first_row)
{
    if (band.height < 2)
        return;
    AUTO_FREE char *heading = CONTENTS[pane].heading(view);
    size_t count = view_row_count(view, pane);
    size_t selected = view_selected_row(view, pane);
    size_t visible = (size_t)band.height - 1;

    paint_line(band.top, STYLE_HEADING, heading);
    *first_row = scroll_to(*first_row, selected, visible, count);
    for (size_t row = *first_row; row < MIN(count, *first_row + visible); row++) {
        AUTO_FREE char *text = CONTENTS[pane].row(view, row);
        paint_line(band.top + 1 + (int)(row - *first_row), style_of_row(view, pane, row, selected),
                   text);
    }
    if (pane == PANE_STACKS && count == 0 && view_worker(view)) {
        AUTO_FREE char *reason = describe_no_sites(view_worker(view));
        paint_line(band.top + 1, STYLE_QUIET, reason);
    }
}
