#include "tui/view.h"

#include "tui/pages.h"

#include <sys/param.h>

struct view *view_create(struct dashboard_hooks hooks)
{
    struct view *view = must_calloc(1, sizeof(*view));

    view->hooks = hooks;
    view->last_worker_id = ALL_WORKERS;
    for (enum page_kind kind = 0; kind < TABS; kind++)
        view->tabs[kind] = (struct page){.kind = kind, .worker_id = ALL_WORKERS};
    view->tabs[PAGE_FLAME].order = ORDER_SIZE;
    return view;
}

void view_destroy(struct view *view)
{
    while (view->depth > 0)
        view_pop(view);
    rows_clear(&view->rows);
    vec_free(&view->rows);
    digest_release(view->shown);
    digest_release(view->unready);
    digest_release(view->mark);
    digest_release(view->saving);
    snapshot_destroy(view->waiting);
    functions_free(&view->index.functions);
    vec_free(&view->index.free_slots);
    vec_free(&view->spare_rows);
    journal_free(&view->journal);
    vec_free(&view->toggled);
    vec_free(&view->zoom.functions);
    vec_free(&view->hotspots);
    free(view->answer);
    free(view->notice);
    free(view);
}

void view_offer(struct view *view, struct snapshot *snapshot)
{
    journal_observe(&view->journal, snapshot, view->hooks.is_live);
    view->rows_are_stale |= view_page(view)->kind == PAGE_EVENTS; /* they point into the journal */
    snapshot_destroy(view->waiting);
    view->waiting = snapshot;
}

bool view_has_work(const struct view *view)
{
    return !view->is_paused && (view->unready || view->waiting);
}

bool view_work(struct view *view)
{
    if (!view_has_work(view))
        return false;
    if (!view->unready) {
        view->unready = digest_create(&view->index, view->waiting);
        view->waiting = NULL;
    }
    if (!digest_step(view->unready))
        return false;
    digest_release(view->shown);
    view->shown = view->unready;
    view->unready = NULL;
    view->rows_are_stale = true;
    return true;
}

struct page *view_page(struct view *view)
{
    return view->depth > 0 ? &view->drilled[view->depth - 1] : &view->tabs[view->tab];
}

void view_push(struct view *view, struct page page)
{
    if (page.stack)
        stack_retain(page.stack);
    if (view->depth == DEEPEST_DRILL)
        view_pop(view);
    view->drilled[view->depth++] = page;
    view->rows_are_stale = true;
}

void view_pop(struct view *view)
{
    stack_release(view->drilled[--view->depth].stack);
    view->rows_are_stale = true;
}

/* If the chosen row has gone, its neighbour stands in until it is back or the user moves. */
static void find_selection(struct selection *selection, const row_list *rows, size_t default_row)
{
    if (!selection->is_chosen || rows->count == 0) {
        selection->index = default_row;
        return;
    }
    selection->index = MIN(selection->index, rows->count - 1);
    vec_for_each (row, rows) {
        if (row->id == selection->id) {
            selection->index = (size_t)(row - rows->items);
            return;
        }
    }
}

const struct row *view_selected(struct view *view)
{
    struct page *page = view_page(view);

    if (view->rows_are_stale) {
        rows_clear(&view->rows);
        view->default_row = 0;
        if (page_is_ready(view))
            page_type_of(page->kind)->list(view, page);
        find_selection(&page->selection, &view->rows, view->default_row);
        view->rows_are_stale = false;
    }
    if (view->rows.count == 0)
        return NULL;

    const struct row *row = &view->rows.items[page->selection.index];
    if (row->worker && (page_type_of(page->kind)->abilities & PICKS_WORKER))
        view->last_worker_id = row->worker->facts.id;
    return row;
}

void view_select(struct view *view, long index)
{
    struct selection *selection = &view_page(view)->selection;

    if (view->rows.count == 0)
        return;
    selection->is_chosen = true;
    selection->index = (size_t)MAX(MIN(index, (long)view->rows.count - 1), 0);
    selection->id = view->rows.items[selection->index].id;
}

double view_time(const struct view *view)
{
    return view->has_cursor ? view->cursor : view->shown->snapshot->duration;
}

bool view_is_toggled(const struct view *view, uint64_t id)
{
    vec_for_each (toggled, &view->toggled) {
        if (*toggled == id)
            return true;
    }
    return false;
}

void view_toggle(struct view *view, uint64_t id)
{
    view->rows_are_stale = true;
    vec_for_each (toggled, &view->toggled) {
        if (*toggled == id) {
            *toggled = view->toggled.items[--view->toggled.count];
            return;
        }
    }
    vec_push(&view->toggled, id);
}

void view_answer(struct view *view, char *text)
{
    free(view->answer);
    view->answer = text;
}

void view_add_hotspot(struct view *view, struct hotspot hotspot)
{
    vec_push(&view->hotspots, hotspot);
}
