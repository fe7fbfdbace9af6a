/* Stacks, above the selected one's frames: of a choice of workers and domains, or of one pool. */
#include "tui/layout.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/stack_rows.h"
#include "tui/table.h"

#include <sys/param.h>

static void draw_scope(struct view *view, struct area line)
{
    const struct page *page = view_page(view);

    if (page->kind == PAGE_POOL)
        put_format(&line, STYLE_STRONG, " %s on %s, in %s", page->place.pool,
                   device_name(page->place.device).text, word_scope(view, page).text);
    else
        panel_stack_choices(view, line);
}

static void draw(struct view *view, struct area area)
{
    enum { SCOPE, TABLE, DETAIL, BANDS };
    const struct row *row = view_selected(view);
    struct band bands[BANDS] = {
        [SCOPE] = {.rank = 1, .least = 1, .ideal = 1},
        [TABLE] = {.rank = 0, .least = 4, .ideal = table_height(view, 0), .takes_rest = true},
        [DETAIL] = {.rank = 2,
                    .least = 3,
                    .ideal = MIN(MAX(area.height / 3, 3), STACK_PANEL_HEIGHT)},
    };

    layout_bands(area, bands, BANDS);
    draw_scope(view, bands[SCOPE].area);
    table_draw_stacks(view, bands[TABLE].area);
    if (!row)
        return;
    if (row->worker)
        panel_title(&bands[DETAIL].area, "In worker %d", row->worker->facts.pid);
    else
        panel_title(&bands[DETAIL].area, "In several workers");
    panel_stack(view, bands[DETAIL].area, row->stack.site->stack);
}

const struct page_type STACKS_PAGE = {
    "Stacks", IS_LIST | CAN_SORT | HAS_STACKS | HAS_SCOPE | HAS_FRAMES, list_sorted_stacks, draw};
const struct page_type POOL_PAGE = {"Pool", IS_LIST | CAN_SORT | HAS_STACKS | HAS_FRAMES,
                                    list_sorted_stacks, draw};
