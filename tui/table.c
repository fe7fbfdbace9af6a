#include "tui/table.h"

#include "tui/match.h"
#include "tui/pages.h"
#include "tui/stack_rows.h"
#include "tui/worker_rows.h"

#include <limits.h>
#include <sys/param.h>

static bool is_shown(const struct view *view, const struct column_use *use, int width)
{
    if (use->column == &GPU_COLUMN && !view->shown->has_cuda)
        return false;
    return width >= use->from_width && (use->below_width == 0 || width < use->below_width);
}

static struct area take_cell(struct area *line, const struct column *column)
{
    area_take_left(line, column->is_left_aligned);
    struct area cell = area_take_left(line, column->width ? column->width : INT_MAX);

    area_take_left(line, !column->is_left_aligned);
    return cell;
}

static void draw_heading(struct view *view, struct area line, const struct column_use *columns)
{
    int width = line.width;
    bool can_sort = page_abilities(view) & CAN_SORT;

    area_fill(line, STYLE_HEADING, " ");
    for (const struct column_use *use = columns; use->column; use++) {
        if (!is_shown(view, use, width))
            continue;
        const struct column *column = use->column;
        struct area cell = take_cell(&line, column);
        /* Workers and pools are ranked by GREW, which a narrow screen leaves out. */
        bool is_sorted =
            can_sort && column != &RATE_COLUMN && column->order == view_page(view)->order;
        bool is_change =
            view->mark && column->title_after_mark && (!view->has_cursor || column == &LIVE_COLUMN);
        AUTO_FREE char *title = must_format("%s%s", is_sorted ? "▾" : "",
                                            is_change ? column->title_after_mark : column->title);
        enum style style = is_sorted ? STYLE_SORTED_HEADING : STYLE_HEADING;

        area_fill(cell, style, " ");
        if (can_sort && column->order != ORDER_NONE)
            view_add_hotspot(view, (struct hotspot){cell, CLICK_ORDER, column->order});
        (column->is_left_aligned ? put : put_right)(&cell, style, title);
    }
}

static void draw_row(const struct view *view, struct area line, const struct column_use *columns,
                     const struct row *row)
{
    struct area rest = line;

    for (const struct column_use *use = columns; use->column; use++) {
        if (is_shown(view, use, line.width))
            use->column->draw(view, row, take_cell(&rest, use->column));
    }
    bool is_process = row->kind == ROW_WORKER || row->kind == ROW_POOL;
    if (is_process && worker_is_bygone(view, row->worker))
        area_restyle(line, STYLE_QUIET);
}

static void scroll_to_selection(struct selection *selection, size_t first, size_t end, size_t room)
{
    selection->top = MIN(selection->top, end > room ? end - room : 0);
    if (selection->index >= selection->top + room)
        selection->top = selection->index - room + 1;
    selection->top = MAX(MIN(selection->top, selection->index), first);
}

static void draw_position(struct area heading, size_t number, size_t count)
{
    enum { LEAST_WIDTH = 78 };
    AUTO_FREE char *text = must_format(" %zu/%zu ", number, count);

    if (heading.width >= LEAST_WIDTH)
        put_right(&heading, STYLE_HEADING, text);
}

void table_draw(struct view *view, struct area area, struct table table)
{
    struct selection *selection = &view_page(view)->selection;
    struct area heading = area_take_top(&area, area.height > 1);
    size_t count = view->rows.count - table.first_row;

    if (area.height == 0)
        return;
    draw_heading(view, heading, table.columns);
    view->rows_in_sight = area.height;
    if (count == 0)
        put_wrapped(area, STYLE_QUIET, table.if_empty);
    if (count > (size_t)area.height)
        draw_position(heading, MAX(selection->index, table.first_row) - table.first_row + 1, count);
    scroll_to_selection(selection, table.first_row, view->rows.count, (size_t)area.height);

    AUTO_MATCHER search = matcher_create(view, view->search);
    for (size_t i = selection->top; i < view->rows.count && area.height > 0; i++) {
        struct area line = area_take_top(&area, 1);

        draw_row(view, line, table.columns, &view->rows.items[i]);
        view_add_hotspot(view, (struct hotspot){line, CLICK_ROW, (double)i});
        if (i == selection->index)
            area_restyle(line, STYLE_SELECTED);
        else if (view->search[0] && matcher_accepts(&search, &view->rows.items[i]))
            area_restyle(line, STYLE_NOTABLE);
    }
}

void table_draw_workers(struct view *view, struct area area, size_t first_row)
{
    static const struct column_use COLUMNS[] = {
        {&PID_COLUMN, 0, 0},
        {&GREW_COLUMN, 96, 0},
        {&RATE_COLUMN, 0, 0},
        {&MEMORY_COLUMN, 42, 0},
        {&HEAP_COLUMN, 120, 0},
        {&GPU_COLUMN, 80, 0},
        {&HISTORY_COLUMN, 66, 110},
        {&LONG_HISTORY_COLUMN, 110, 0},
        {&TRACING_COLUMN, 32, 0},
        {&COMMAND_COLUMN, 50, 0},
        {0},
    };
    const char *if_empty = view->mark ? "Nothing has changed since the mark." : "No workers.";

    if (view_page(view)->filter[0])
        if_empty = "Nothing matches the filter.";
    table_draw(view, area, (struct table){COLUMNS, first_row, if_empty});
}

void table_draw_stacks(struct view *view, struct area area)
{
    static const struct column_use ALL_COLUMNS[] = {
        {&PID_COLUMN, 90, 0},
        {&LIVE_RATE_COLUMN, 40, 0},
        {&LIVE_COLUMN, 0, 0},
        {&BLOCKS_COLUMN, 60, 0},
        {&MEAN_COLUMN, 110, 0},
        {&WHERE_COLUMN, 0, 0},
        {0},
    };
    const struct page *page = view_page(view);
    const struct column_use *columns = ALL_COLUMNS + (page->worker_id != ALL_WORKERS);
    AUTO_FREE char *if_empty = view->rows.count == 0 ? word_no_stacks(view, page) : NULL;

    table_draw(view, area, (struct table){columns, 0, if_empty});
}

int table_height(const struct view *view, size_t first_row)
{
    size_t count = view->rows.count - first_row;

    return 1 + (count == 0 ? 2 : (int)MIN(count, SHRT_MAX));
}
