#include "tui/pages.h"

const struct page_type *page_type_of(enum page_kind kind)
{
    static const struct page_type *const TYPES[PAGE_KINDS] = {
        [PAGE_OVERVIEW] = &OVERVIEW_PAGE, [PAGE_WORKERS] = &WORKERS_PAGE,
        [PAGE_POOLS] = &POOLS_PAGE,       [PAGE_STACKS] = &STACKS_PAGE,
        [PAGE_FLAME] = &FLAME_PAGE,       [PAGE_EVENTS] = &EVENTS_PAGE,
        [PAGE_OUTPUT] = &OUTPUT_PAGE,     [PAGE_FINDING] = &FINDING_PAGE,
        [PAGE_WORKER] = &WORKER_PAGE,     [PAGE_POOL] = &POOL_PAGE,
        [PAGE_FRAMES] = &FRAMES_PAGE,     [PAGE_BLIND_SPOTS] = &BLIND_SPOTS_PAGE,
        [PAGE_HELP] = &HELP_PAGE,
    };

    return TYPES[kind];
}

bool page_is_ready(struct view *view)
{
    return view->shown || (page_type_of(view_page(view)->kind)->abilities & IS_TEXT);
}

unsigned page_abilities(struct view *view)
{
    const struct page *page = view_page(view);
    unsigned abilities = page_is_ready(view) ? page_type_of(page->kind)->abilities : 0;
    bool is_zoomed = page->kind == PAGE_FLAME && view->zoom.depth > 0;

    if (view->depth > 0 || view->has_cursor || page->filter[0] || view->search[0] || is_zoomed)
        abilities |= CAN_GO_BACK;
    if (view->hooks.read_output)
        abilities |= HAS_OUTPUT;
    if (!view->shown)
        return abilities;
    return abilities | HAS_SNAPSHOT | (view->hooks.is_live ? IS_LIVE : 0) |
           (view->hooks.trace ? CAN_TRACE : 0) | (view->hooks.save ? CAN_SAVE : 0);
}

size_t page_tab_count(const struct view *view)
{
    return view->hooks.read_output ? TABS : PAGE_OUTPUT;
}
