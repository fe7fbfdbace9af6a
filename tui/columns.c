#include "tui/columns.h"

#include "tui/chart.h"
#include "tui/wording.h"
#include "user/base/text.h"
#include "user/model/describe.h"

#include <string.h>

static bool shows_changes(const struct view *view, const struct row *row)
{
    return view->mark && (row->kind == ROW_STACK || !view->has_cursor);
}

static void put_change(struct area cell, int64_t bytes, bool estimated)
{
    put_right(&cell, bytes ? STYLE_NOTABLE : STYLE_QUIET, format_change((double)bytes).text);
    put_right(&cell, STYLE_NOTABLE, estimated ? "~" : "");
}

void put_amount(const struct view *view, struct area cell, int64_t bytes, bool estimated)
{
    if (view->mark && !view->has_cursor)
        put_change(cell, bytes, estimated);
    else
        put_right(&cell, STYLE_PLAIN, describe_bytes(bytes, estimated).text);
}

static void draw_pid(const struct view *view, const struct row *row, struct area cell)
{
    (void)view;
    if (row->worker)
        put_format(&cell, STYLE_PLAIN, "%*d", cell.width, row->worker->facts.pid);
    else if (row->kind == ROW_STACK)
        put_right(&cell, STYLE_QUIET, "several");
}

static void draw_grew(const struct view *view, const struct row *row, struct area cell)
{
    (void)view;
    if (row->kind != ROW_GENERATIONS)
        put_right(&cell, row->growth ? STYLE_PLAIN : STYLE_QUIET,
                  format_change((double)row->growth).text);
}

static void draw_bytes(const struct view *view, const struct row *row, struct area cell)
{
    if (row->kind == ROW_WORKER && row->worker->facts.rss_bytes == 0)
        put_right(&cell, STYLE_QUIET, "?");
    else if (shows_changes(view, row) && row->kind != ROW_GENERATIONS)
        put_change(cell, row->bytes, row->estimated);
    else if (row->kind != ROW_GENERATIONS)
        put_right(&cell, STYLE_PLAIN, describe_bytes(row->bytes, row->estimated).text);
}

static void draw_rate(const struct view *view, const struct row *row, struct area cell)
{
    (void)view;
    if (row->kind != ROW_GENERATIONS)
        put_right(&cell, style_of_rate(row->rate), format_rate((double)row->rate).text);
}

static void draw_gpu(const struct view *view, const struct row *row, struct area cell)
{
    if (row->kind == ROW_WORKER && row->worker->cuda_bytes > 0 && !view->has_cursor)
        put_amount(view, cell, row->count, false);
}

static void draw_heap(const struct view *view, const struct row *row, struct area cell)
{
    if (row->kind != ROW_WORKER || view->has_cursor)
        return;
    const struct worker_picture *then =
        view->mark ? digest_worker(view->mark, row->worker->facts.id) : NULL;
    const struct tracing *tracing = &row->worker->facts.tracing;

    if (!tracing_is_continuous(tracing) || tracing->window_time != 0)
        put_right(&cell, STYLE_QUIET, "?");
    else
        put_amount(view, cell, row->worker->heap_bytes - (then ? then->heap_bytes : 0),
                   row->worker->estimated);
}

static void draw_history(const struct view *view, const struct row *row, struct area cell)
{
    enum style style = style_of_rate(row->rate) == STYLE_CAUTION ? STYLE_CAUTION : STYLE_CHART;

    if (row->kind == ROW_WORKER)
        sparkline_draw(cell, &row->worker->history, view_time(view), style);
    else if (row->kind == ROW_POOL)
        sparkline_draw(cell, &row->worker->pool_trends.items[row->pool].held, view_time(view),
                       style);
    else if (row->kind == ROW_ROLE)
        sparkline_draw(cell, &row->role->history, view_time(view), style);
}

/* What tracing was at the cursor is among the events. */
static void draw_tracing(const struct view *view, const struct row *row, struct area cell)
{
    if (!row->worker || view->has_cursor)
        return;
    if (row->kind == ROW_WORKER)
        put(&cell, style_of_state(view, row->worker), word_state(row->worker).text);
    else if (row->worker->facts.tracing.pools_are_paused)
        put(&cell, STYLE_CAUTION, "pool paused");
}

static void put_command(struct area *cell, enum style style, const char *command)
{
    const char *whole = short_command(command);
    AUTO_FREE char *brief = text_without_directories(command);

    put(cell, style, canvas_measure(cell->canvas, whole) <= cell->width ? whole : brief);
}

static void draw_command(const struct view *view, const struct row *row, struct area cell)
{
    const host_list *hosts = &view->shown->snapshot->hosts;

    put(&cell, STYLE_QUIET, row->text ? row->text : "");
    if ((row->kind == ROW_WORKER || row->kind == ROW_POOL) && hosts->count > 1)
        put_format(&cell, STYLE_ACCENT, "%s: ", host_name_at(hosts, row->worker->host));
    if (row->kind == ROW_WORKER) {
        put_command(&cell, STYLE_PLAIN, row->worker->facts.command);
    } else if (row->kind == ROW_POOL) {
        const struct pool_reading *pool = &row->worker->pools.items[row->pool];

        put(&cell, STYLE_NOTABLE, pool->name);
        put_format(&cell, STYLE_QUIET, " on %s", device_name(pool->device).text);
    } else if (row->kind == ROW_ROLE) {
        put_format(&cell, STYLE_ACCENT, "%s x ", format_count(row->role->running).text);
        put_command(&cell, STYLE_STRONG, row->role->name);
    }
}

static void draw_blocks(const struct view *view, const struct row *row, struct area cell)
{
    put_right(&cell, STYLE_PLAIN, format_count((uint64_t)llabs(row->count)).text);
    if (view->mark && row->count != 0)
        put_right(&cell, STYLE_PLAIN, row->count < 0 ? "-" : "+");
}

static void draw_mean(const struct view *view, const struct row *row, struct area cell)
{
    if (!view->mark && row->count > 0)
        put_right(&cell, STYLE_PLAIN, format_bytes((double)row->bytes / (double)row->count).text);
}

/* What kind of memory it is, and when it was seen, if that is not now. */
static void put_stack_tags(const struct view *view, const struct row *row, struct area *line)
{
    struct site site = *row->stack.site;

    site.resident_bytes = row->stack.resident_bytes;
    AUTO_FREE char *tags = describe_site_tags(&site);
    if (row->stack.path->key.is_past)
        put_format(line, STYLE_CAUTION, "[window %s] ",
                   word_moment(view, row->stack.window_time).text);
    put(line, STYLE_NOTABLE, tags);
}

static void draw_where(const struct view *view, const struct row *row, struct area cell)
{
    AUTO_FREE char *headline = describe_headline(row->stack.site->stack);

    put_stack_tags(view, row, &cell);
    put(&cell, row->is_gone ? STYLE_QUIET : STYLE_PLAIN, headline);
}

const struct column PID_COLUMN = {"PID", NULL, 7, false, ORDER_NONE, draw_pid};
const struct column GREW_COLUMN = {"GREW/1m", "GREW", 8, false, ORDER_GROWTH, draw_grew};
const struct column MEMORY_COLUMN = {"MEMORY", "CHANGE", 9, false, ORDER_SIZE, draw_bytes};
const struct column RATE_COLUMN = {"RATE", NULL, 10, false, ORDER_GROWTH, draw_rate};
const struct column GPU_COLUMN = {"CUDA", NULL, 8, false, ORDER_NONE, draw_gpu};
const struct column HEAP_COLUMN = {"HEAP", NULL, 9, false, ORDER_NONE, draw_heap};
const struct column HISTORY_COLUMN = {"LAST 2m", NULL, 8, true, ORDER_NONE, draw_history};
const struct column LONG_HISTORY_COLUMN = {"LAST 2m", NULL, 20, true, ORDER_NONE, draw_history};
const struct column TRACING_COLUMN = {"TRACING", NULL, 12, true, ORDER_NONE, draw_tracing};
const struct column COMMAND_COLUMN = {"NAME", NULL, 0, true, ORDER_NONE, draw_command};
const struct column LIVE_RATE_COLUMN = {"RATE", NULL, 10, false, ORDER_GROWTH, draw_rate};
const struct column LIVE_COLUMN = {"LIVE", "CHANGE", 9, false, ORDER_SIZE, draw_bytes};
const struct column BLOCKS_COLUMN = {"BLOCKS", NULL, 9, false, ORDER_COUNT, draw_blocks};
const struct column MEAN_COLUMN = {"MEAN", NULL, 8, false, ORDER_NONE, draw_mean};
const struct column WHERE_COLUMN = {"WHERE", NULL, 0, true, ORDER_NONE, draw_where};
