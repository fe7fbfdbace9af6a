#include "tui/actions.h"

#include "tui/flame.h"
#include "tui/pages.h"
#include "tui/stack_rows.h"

#define ACTION(name) void name(struct view *view, int unused __attribute__((unused)))

ACTION(act_quit)
{
    view->wants_to_quit = true;
}

ACTION(act_redraw)
{
    view->wants_redraw = true;
}

ACTION(act_mark)
{
    struct digest *earlier = view->mark;

    view->mark = earlier ? NULL : digest_retain(view->shown);
    digest_release(earlier);
    view->has_cursor = false;
    view->rows_are_stale = true;
}

ACTION(act_pause)
{
    view->is_paused = !view->is_paused;
    view->rows_are_stale |= view_page(view)->kind == PAGE_EVENTS;
}

ACTION(act_save)
{
    view_answer(view, must_strdup(view->saving ? "Still saving the last one." : "Saving…"));
    if (view->saving)
        return;
    view->saving = digest_retain(view->shown);
    view->hooks.save(view->hooks.context, view->saving->snapshot);
}

static const struct worker_picture *selected_worker(struct view *view)
{
    const struct row *row = view_selected(view);

    return digest_worker(view->shown,
                         row && row->worker ? row->worker->facts.id : view_page(view)->worker_id);
}

ACTION(act_trace)
{
    const struct worker_picture *worker = selected_worker(view);

    if (!worker || !is_running(worker)) {
        view_answer(view, must_strdup("Select a running worker first."));
    } else if (worker->facts.tracing.is_pinned) {
        view->hooks.trace(view->hooks.context, worker->facts.id, WISH_UNPIN);
        view_answer(view, must_format("Worker %d goes back to %s mode.", worker->facts.pid,
                                      mode_name(view->shown->snapshot->policy.mode)));
    } else if (view->shown->snapshot->policy.mode == MODE_EXACT) {
        view_answer(view, must_strdup("With --mode exact, every worker is traced exactly."));
    } else {
        view->prompt = PROMPT_TRACE;
        view->worker_to_trace = worker->facts.id;
    }
}

ACTION(act_inject)
{
    enum mode mode = view->shown->snapshot->policy.mode;

    if (mode == MODE_AUTO)
        view->prompt = PROMPT_INJECT;
    else
        view_answer(view, must_format("With --mode %s, no samples are taken.", mode_name(mode)));
}

/* Whoever sorts wants to see what comes first. */
static void start_over(struct view *view)
{
    view_page(view)->selection = (struct selection){0};
    view->rows_are_stale = true;
}

void act_sort_by(struct view *view, enum order order)
{
    view_page(view)->order = order;
    start_over(view);
}

ACTION(act_sort)
{
    enum order count = page_abilities(view) & HAS_STACKS ? ORDER_NONE : ORDER_COUNT;

    act_sort_by(view, (view_page(view)->order + 1) % count);
}

ACTION(act_group)
{
    view->is_by_role = !view->is_by_role;
    view->rows_are_stale = true;
}

ACTION(act_unfold)
{
    view->shows_plumbing = !view->shows_plumbing;
    flame_reset_zoom(view);
    view->rows_are_stale = true;
}

ACTION(act_choose_domain)
{
    struct page *page = view_page(view);

    page->domains = (page->domains + 1) % DOMAIN_CHOICES;
    if (!(page_abilities(view) & HAS_SCOPE))
        view_answer(view, must_format("Stacks of %s.", domain_choice_name(page->domains)));
    flame_reset_zoom(view);
    start_over(view);
}

ACTION(act_choose_scope)
{
    struct page *page = view_page(view);

    page->worker_id = page->worker_id == ALL_WORKERS ? view->last_worker_id : ALL_WORKERS;
    view->rows_are_stale = true;
}
