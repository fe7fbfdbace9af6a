#include "tui/navigation.h"

#include "tui/findings.h"
#include "tui/flame.h"
#include "tui/pages.h"

#include <sys/param.h>

void move_by_rows(struct view *view, int rows)
{
    if (!view_selected(view))
        return;
    if (view_page(view)->kind != PAGE_FLAME) {
        view_select(view, (long)view_page(view)->selection.index + rows);
        return;
    }
    for (size_t i = 0; i < MIN((size_t)abs(rows), view->rows.count); i++)
        flame_climb(view, rows);
}

void move_by_pages(struct view *view, int pages)
{
    move_by_rows(view, pages * MAX(view->rows_in_sight - 1, 1));
}

/* From a worker's own page, Stacks and Flame are about that worker. */
void go_to_tab(struct view *view, int kind)
{
    uint64_t worker_id = view->depth > 0 ? view_page(view)->worker_id : ALL_WORKERS;

    while (view->depth > 0)
        view_pop(view);
    view->tab = kind;
    if (worker_id != ALL_WORKERS && (page_type_of(kind)->abilities & HAS_SCOPE))
        view_page(view)->worker_id = worker_id;
    view->rows_are_stale = true;
}

void go_to_next_tab(struct view *view, int direction)
{
    int count = (int)page_tab_count(view);

    go_to_tab(view, ((int)view->tab + direction + count) % count);
}

void go_to_aside(struct view *view, int kind)
{
    enum page_kind front = view_page(view)->kind;

    if (front == PAGE_HELP || front == PAGE_BLIND_SPOTS)
        view_pop(view);
    if (front != (enum page_kind)kind)
        view_push(view, (struct page){.kind = kind, .worker_id = ALL_WORKERS});
}

/* Coming from a finding, its stack is the one selected. */
static void open_worker(struct view *view, const struct worker_picture *worker)
{
    const struct page *from = view_page(view);
    const struct finding *finding =
        from->kind == PAGE_FINDING ? finding_by_id(view, from->finding_id) : NULL;
    struct page page = {.kind = PAGE_WORKER, .worker_id = worker->facts.id};

    if (finding && finding->stack) {
        page.selection.is_chosen = true;
        page.selection.id = path_key_id(path_key_of(worker, finding->stack, finding->place));
    }
    view_push(view, page);
}

static void open_pool(struct view *view, const struct row *row)
{
    const struct pool_reading *pool = &row->worker->pools.items[row->pool];

    view_push(view, (struct page){.kind = PAGE_POOL,
                                  .worker_id = row->worker->facts.id,
                                  .place = {pool->name, DOMAIN_POOL, pool->device}});
}

static void open_stack(struct view *view, const struct call_path *path, const struct site *site)
{
    view_push(view, (struct page){.kind = PAGE_FRAMES,
                                  .worker_id = view_page(view)->worker_id,
                                  .place = site->place,
                                  .is_past = path->key.is_past,
                                  .stack = site->stack});
}

static void open_event(struct view *view, const struct row *row)
{
    const struct event *event = row->event.traced;

    if (event && event->stack)
        view_push(view,
                  (struct page){.kind = PAGE_FRAMES,
                                .worker_id = row->worker ? row->worker->facts.id : ALL_WORKERS,
                                .place = event->place,
                                .stack = event->stack});
    else if (row->worker)
        open_worker(view, row->worker);
    else
        view_answer(view, must_strdup("That worker has exited and been forgotten."));
}

void open_selected(struct view *view, int unused)
{
    const struct row *row = view_selected(view);

    (void)unused;
    if (!row)
        return;
    view_select(view, (long)view_page(view)->selection.index);
    if (row->kind == ROW_FINDING)
        view_push(view, (struct page){
                            .kind = PAGE_FINDING, .worker_id = ALL_WORKERS, .finding_id = row->id});
    else if (row->kind == ROW_WORKER)
        open_worker(view, row->worker);
    else if (row->kind == ROW_ROLE || row->kind == ROW_GENERATIONS)
        view_toggle(view, row->id);
    else if (row->kind == ROW_POOL)
        open_pool(view, row);
    else if (row->kind == ROW_STACK)
        open_stack(view, row->stack.path, row->stack.site);
    else if (row->kind == ROW_BOX && !flame_zoom_in(view))
        open_stack(view, row->box.path, row->box.site);
    else if (row->kind == ROW_EVENT)
        open_event(view, row);
}

void go_back(struct view *view, int unused)
{
    struct page *page = view_page(view);

    (void)unused;
    view->rows_are_stale |= !view->search[0];
    if (view->search[0])
        view->search[0] = '\0';
    else if (page->kind == PAGE_FLAME && view->zoom.depth > 0)
        flame_zoom_out(view);
    else if (page->filter[0])
        page->filter[0] = '\0';
    else if (view->depth > 0)
        view_pop(view);
    else
        view->has_cursor = false;
}
