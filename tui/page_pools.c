/* Each worker's pools, in use against idle, above the selected one's idle buffers. */
#include "tui/chart.h"
#include "tui/histogram.h"
#include "tui/layout.h"
#include "tui/match.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/table.h"
#include "tui/worker_rows.h"
#include "user/model/describe_pools.h"

#include <string.h>
#include <sys/param.h>

static void list(struct view *view, const struct page *page)
{
    vec_for_each (worker, &view->shown->workers)
        add_pool_rows(view, worker->picture);
    filter_rows(view, 0, page->filter);
    rows_sort(&view->rows, &view->spare_rows, 0, page->order);
}

static void draw_in_use(const struct view *view, const struct row *row, struct area cell)
{
    put_amount(view, cell, row->count, false);
}

static void draw_idle(const struct view *view, const struct row *row, struct area cell)
{
    put_amount(view, cell, row->bytes - row->count, row->estimated);
}

static void draw_held(const struct view *view, const struct row *row, struct area cell)
{
    put_amount(view, cell, row->bytes, row->estimated);
}

static void draw_use(const struct view *view, const struct row *row, struct area cell)
{
    const struct pool_reading *pool = &row->worker->pools.items[row->pool];
    double in_use = (double)(view->has_cursor ? row->count : pool->in_use.bytes);
    double held = (double)(view->has_cursor ? row->bytes : pool->held_bytes);

    if (held <= 0)
        return;
    bar_put(&cell, STYLE_GOOD, "■", in_use / held, cell.width);
    area_fill(cell, STYLE_CAUTION, "░");
}

static int draw_words(struct area area, const struct row *row)
{
    const struct pool_reading *pool = &row->worker->pools.items[row->pool];
    AUTO_FREE char *summary = describe_pool(pool);
    AUTO_FREE char *idle = describe_idle_buffers(pool);

    panel_title(&area, "Held by worker %d", row->worker->facts.pid);
    int lines = put_wrapped(area, STYLE_STRONG, summary);
    area_take_top(&area, lines);
    return 1 + lines + (idle ? put_wrapped(area, STYLE_PLAIN, idle + strspn(idle, " ")) : 0);
}

static void draw(struct view *view, struct area area)
{
    static const struct column HELD = {"HELD", NULL, 9, false, ORDER_SIZE, draw_held};
    static const struct column IN_USE = {"IN USE", NULL, 8, false, ORDER_NONE, draw_in_use};
    static const struct column IDLE = {"IDLE", NULL, 9, false, ORDER_NONE, draw_idle};
    static const struct column USE = {"USE", NULL, 8, true, ORDER_NONE, draw_use};
    static const struct column_use COLUMNS[] = {
        {&PID_COLUMN, 40, 0},
        {&RATE_COLUMN, 60, 0},
        {&HELD, 80, 0},
        {&IN_USE, 0, 0},
        {&IDLE, 0, 0},
        {&USE, 70, 0},
        {&HISTORY_COLUMN, 100, 0},
        {&TRACING_COLUMN, 110, 0},
        {&COMMAND_COLUMN, 0, 0},
        {0},
    };
    enum { TABLE, WORDS, CHART, HISTOGRAMS, BANDS };
    const struct row *row = view_selected(view);
    struct band bands[BANDS] = {
        [TABLE] = {.rank = 0, .least = 3, .ideal = table_height(view, 0), .takes_rest = true},
        [CHART] = {.rank = 3, .least = 4, .ideal = row ? MAX(area.height / 4, 4) : 0},
        [WORDS] = {.rank = 2, .least = 2, .ideal = row ? draw_words(area_line(area, -1), row) : 0},
        [HISTOGRAMS] = {.rank = 1, .least = 4, .ideal = row ? MAX(area.height / 3, 4) : 0},
    };
    const char *if_empty = view->mark || view_page(view)->filter[0]
                               ? "No pool is left to show."
                               : "No pool has been seen in use. --pool describes one of your own.";

    layout_bands(area, bands, BANDS);
    table_draw(view, bands[TABLE].area, (struct table){COLUMNS, 0, if_empty});
    if (!row)
        return;
    chart_draw(view, bands[CHART].area, &row->worker->pool_trends.items[row->pool].held);
    draw_words(bands[WORDS].area, row);
    histograms_of_pool(bands[HISTOGRAMS].area, &row->worker->pools.items[row->pool]);
}

const struct page_type POOLS_PAGE = {"Pools", IS_LIST | CAN_SORT | HAS_TIME | PICKS_WORKER, list,
                                     draw};
