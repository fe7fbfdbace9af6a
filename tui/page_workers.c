/* All workers, as a tree or by role, above the split of the selected one's growth. */
#include "tui/family.h"
#include "tui/layout.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/table.h"
#include "tui/worker_rows.h"

#include <sys/param.h>

static void list(struct view *view, const struct page *page)
{
    add_ranked_rows(view, page, false);
    if (view->is_by_role)
        arrange_by_role(view, page->order);
    else
        arrange_as_tree(view);
}

static void draw_role(struct area area, const struct role *role)
{
    AUTO_FREE char *sizes =
        must_format("%s running, which hold %s without what they inherited; %s exited.",
                    format_count(role->running).text, format_bytes((double)role->memory_bytes).text,
                    format_count(role->exited).text);
    AUTO_FREE char *growth = must_format("Each generation grows by %s before it exits.",
                                         format_bytes((double)role->growth_per_generation).text);
    AUTO_FREE char *odd =
        must_format("Worker %d grows far faster than its siblings.", role->odd_one_out);

    panel_title(&area, "Role: %s", role->name);
    if (role->id != 0)
        panel_paragraph(&area, STYLE_PLAIN, sizes);
    if (role->growth_per_generation > 0)
        panel_paragraph(&area, STYLE_PLAIN, growth);
    if (role->odd_one_out)
        panel_paragraph(&area, STYLE_CAUTION, odd);
}

static void draw(struct view *view, struct area area)
{
    enum { TABLE, DETAIL, BANDS };
    const struct row *row = view_selected(view);
    struct band bands[BANDS] = {
        [TABLE] = {.rank = 0, .least = 5, .ideal = table_height(view, 0), .takes_rest = true},
        [DETAIL] = {.rank = 1, .least = 3, .ideal = MIN(MAX(area.height / 3, 3), 1 + GROWTH_PARTS)},
    };

    layout_bands(area, bands, BANDS);
    table_draw_workers(view, bands[TABLE].area, 0);
    if (row && row->worker)
        panel_split(bands[DETAIL].area, row->worker);
    else if (row)
        draw_role(bands[DETAIL].area, row->role);
}

const struct page_type WORKERS_PAGE = {
    "Workers", IS_LIST | CAN_SORT | HAS_ROLES | HAS_TIME | PICKS_WORKER, list, draw};
