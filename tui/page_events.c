/* What has happened, the newest first, beneath the job's history. */
#include "tui/chart.h"
#include "tui/layout.h"
#include "tui/match.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/table.h"
#include "tui/wording.h"
#include "user/model/describe_pools.h"

#include <sys/param.h>

static bool is_in_period(const struct view *view, double time)
{
    return (!view->is_paused || time <= view->shown->snapshot->duration) &&
           (!view->mark || time > view->mark->snapshot->duration);
}

/*
 * Rows are sorted by `growth` and then by `bytes`, which here are
 * time and the order of noticing.
 */
static void add(struct view *view, struct row row)
{
    row.kind = ROW_EVENT;
    row.growth = llround(row.event.time * 1e6);
    row.bytes = (int64_t)view->rows.count;
    vec_push(&view->rows, row);
}

static void list(struct view *view, const struct page *page)
{
    vec_for_each (milestone, &view->journal.milestones) {
        if (is_in_period(view, milestone->time))
            add(view, (struct row){.id = row_id(ROW_EVENT, milestone->number),
                                   .worker = digest_worker(view->shown, milestone->worker_id),
                                   .event = {milestone->time, .milestone = milestone}});
    }
    vec_for_each (event, &view->shown->snapshot->events) {
        uint64_t id = row_id(row_id(event->kind, event->pid), llround(event->time * 1e6));

        if (is_in_period(view, event->time))
            add(view, (struct row){.id = id,
                                   .worker = digest_worker_by_pid(view->shown, event->host,
                                                                  event->pid, event->time),
                                   .text = describe_happening(event),
                                   .event = {event->time, .traced = event}});
    }
    filter_rows(view, 0, page->filter);
    rows_sort(&view->rows, &view->spare_rows, 0, ORDER_GROWTH);
}

static enum style style_of(const struct view *view, const struct row *row, enum style usual)
{
    return row->event.time > view_time(view) ? STYLE_QUIET : usual;
}

static void draw_time(const struct view *view, const struct row *row, struct area cell)
{
    put_right(&cell, style_of(view, row, STYLE_PLAIN), format_duration(row->event.time).text);
}

static void draw_pid(const struct view *view, const struct row *row, struct area cell)
{
    put_format(&cell, style_of(view, row, STYLE_PLAIN), "%*d", cell.width, event_pid(row));
}

static void draw_kind(const struct view *view, const struct row *row, struct area cell)
{
    put(&cell, style_of(view, row, event_is_grave(row) ? STYLE_BAD : STYLE_ACCENT),
        word_event_kind(row));
}

static void draw_what(const struct view *view, const struct row *row, struct area cell)
{
    put(&cell, style_of(view, row, event_is_grave(row) ? STYLE_STRONG : STYLE_PLAIN),
        event_text(row));
}

static void draw(struct view *view, struct area area)
{
    static const struct column TIME = {"TIME", NULL, 7, false, ORDER_NONE, draw_time};
    static const struct column PID = {"PID", NULL, 7, false, ORDER_NONE, draw_pid};
    static const struct column KIND = {"EVENT", NULL, 8, true, ORDER_NONE, draw_kind};
    static const struct column WHAT = {"DETAILS", NULL, 0, true, ORDER_NONE, draw_what};
    static const struct column_use COLUMNS[] = {
        {&TIME, 0, 0}, {&PID, 26, 0}, {&KIND, 0, 0}, {&WHAT, 34, 0}, {0}};
    enum { CHART, TABLE, WHOLE, FOOTNOTE, BANDS };
    const struct row *row = view_selected(view);
    struct band bands[BANDS] = {
        [CHART] = {.rank = 2, .least = 3, .ideal = MAX(area.height / 4, 3)},
        [TABLE] = {.rank = 0, .least = 6, .ideal = table_height(view, 0), .takes_rest = true},
        [WHOLE] = {.rank = 3, .least = 3, .ideal = row ? 3 : 0},
        [FOOTNOTE] = {.rank = 1, .least = 1, .ideal = view->journal.forgotten > 0},
    };

    layout_bands(area, bands, BANDS);
    chart_draw(view, bands[CHART].area, &view->shown->snapshot->history);
    table_draw(view, bands[TABLE].area, (struct table){COLUMNS, 0, "No event to show."});
    if (row) {
        panel_title(&bands[WHOLE].area, "In full");
        panel_paragraph(&bands[WHOLE].area, STYLE_PLAIN, event_text(row));
    }
    if (view->journal.forgotten > 0)
        put_format(&bands[FOOTNOTE].area, STYLE_QUIET,
                   "The oldest %s forks and exits are left out.",
                   format_count(view->journal.forgotten).text);
}

const struct page_type EVENTS_PAGE = {"Events", IS_LIST | HAS_TIME | PICKS_WORKER, list, draw};
