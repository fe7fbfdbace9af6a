#include "tui/view.h"

#include <sys/param.h>

static size_t worker_row(const struct view *view)
{
    for (size_t i = 0; view->has_worker && i < view->snapshot->workers.count; i++) {
        if (view->snapshot->workers.items[i]->facts.id == view->worker_id)
            return i;
    }
    return 0;
}

const struct worker_picture *view_worker(const struct view *view)
{
    if (!view->snapshot || view->snapshot->workers.count == 0)
        return NULL;
    return view->snapshot->workers.items[worker_row(view)];
}

static size_t site_row(const struct view *view, const struct worker_picture *worker)
{
    for (size_t i = 0; view->has_stack && i < worker->sites.count; i++) {
        if (worker->sites.items[i].stack->key == view->stack_key)
            return i;
    }
    return 0;
}

const struct site *view_site(const struct view *view)
{
    const struct worker_picture *worker = view_worker(view);

    return worker && worker->sites.count > 0 ? &worker->sites.items[site_row(view, worker)] : NULL;
}

size_t view_row_count(const struct view *view, enum pane pane)
{
    const struct worker_picture *worker = view_worker(view);
    const struct site *site = view_site(view);

    if (pane == PANE_FRAMES)
        return site ? site->stack->depth + (site->stack->cut != CUT_NONE) : 0;
    if (!worker)
        return 0;
    return pane == PANE_STACKS ? worker->sites.count : view->snapshot->workers.count;
}

size_t view_selected_row(const struct view *view, enum pane pane)
{
    size_t count = view_row_count(view, pane);

    if (count == 0)
        return 0;
    if (pane == PANE_FRAMES)
        return MIN(view->frame, count - 1);
    return pane == PANE_STACKS ? site_row(view, view_worker(view)) : worker_row(view);
}

void view_move(struct view *view, long rows)
{
    long count = (long)view_row_count(view, view->focus);
    if (count == 0)
        return;

    size_t row = (size_t)MAX(MIN((long)view_selected_row(view, view->focus) + rows, count - 1), 0);
    const struct worker_picture *worker =
        view->focus == PANE_WORKERS ? view->snapshot->workers.items[row] : view_worker(view);
    const struct site *site =
        view->focus == PANE_STACKS ? &worker->sites.items[row] : view_site(view);

    /* Moving in a pane also pins the rows above it, which its own rows belong to. */
    view->has_worker = true;
    view->worker_id = worker->facts.id;
    view->has_stack = view->focus != PANE_WORKERS;
    view->stack_key = site ? site->stack->key : 0;
    view->frame = view->focus == PANE_FRAMES ? row : 0;
}
