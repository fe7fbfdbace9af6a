/* One stack: what it holds, and all its frames. */
#include "tui/histogram.h"
#include "tui/layout.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/stack_rows.h"
#include "tui/table.h"
#include "tui/wording.h"
#include "user/model/describe.h"
#include "user/model/headline.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

struct holding {
    struct site total;
    size_t workers;
    const struct worker_picture *worker; /* the one that holds the most */
    int64_t most;
};

/* A frame's text is what a search looks through. */
static void list(struct view *view, const struct page *page)
{
    const struct frame *headline = headline_frame(page->stack);

    for (size_t i = 0; i < page->stack->depth; i++) {
        const struct frame *frame = page->stack->frames[i];
        struct row row = {.id = row_id(ROW_FRAME, i), .kind = ROW_FRAME, .count = 1, .frame = i};

        if (view->shows_plumbing || frame == headline || !frame_is_plumbing(frame)) {
            row.text =
                must_format("%s %s %s", frame->function ? frame->function : "",
                            frame->file ? frame->file : "", frame->module ? frame->module : "");
            vec_push(&view->rows, row);
        } else if (view->rows.count > 0 && vec_last(&view->rows)->kind == ROW_PLUMBING) {
            vec_last(&view->rows)->count++;
        } else {
            row.kind = ROW_PLUMBING;
            vec_push(&view->rows, row);
        }
    }
    if (page->stack->cut != CUT_NONE)
        vec_push(&view->rows,
                 (struct row){.kind = ROW_TEXT, .text = describe_cut(page->stack->cut)});
}

static const struct stack *stack_of(const struct view *view)
{
    return view->drilled[view->depth - 1].stack;
}

static void draw_number(const struct view *view, const struct row *row, struct area cell)
{
    (void)view;
    if (row->kind == ROW_FRAME)
        put_format(&cell, STYLE_QUIET, "%*zu", cell.width, row->frame);
}

static void draw_frame(const struct view *view, const struct row *row, struct area cell)
{
    static const char *const LANGUAGE_TAGS[LANGUAGES] = {"", "Python", "JVM"};

    if (row->kind == ROW_TEXT) {
        put(&cell, STYLE_CAUTION, row->text);
    } else if (row->kind == ROW_PLUMBING) {
        put_format(&cell, STYLE_QUIET, "▸ %s of plumbing", word_count(row->count, "frame").text);
    } else {
        const struct frame *frame = stack_of(view)->frames[row->frame];
        AUTO_FREE char *text = describe_frame(frame);
        const char *tag =
            frame->module && frame->line ? frame->module : LANGUAGE_TAGS[frame->language];
        enum style style = frame_is_plumbing(frame) ? STYLE_QUIET : STYLE_PLAIN;

        put(&cell, frame == headline_frame(stack_of(view)) ? STYLE_STRONG : style, text);
        if (canvas_measure(cell.canvas, tag) < cell.width)
            put_right(&cell, STYLE_QUIET, tag);
    }
}

static void add_worker(struct holding *holding, const struct digested_worker *worker,
                       struct path_key key)
{
    vec_for_each (site, &worker->picture->sites) {
        if (site->stack->key != key.stack_key || site->place.domain != key.place.domain ||
            site->place.device != key.place.device || site->place.pool != key.place.pool)
            continue;
        holding->workers++;
        holding->total.estimated |= site->estimated;
        holding->total.live_bytes += site->live_bytes;
        holding->total.live_count += site->live_count;
        holding->total.error_bytes = combine_errors(holding->total.error_bytes, site->error_bytes);
        holding->total.total_age += site->total_age;
        holding->total.resident_bytes += site->resident_bytes;
        holding->total.bytes_per_second += site->bytes_per_second;
        if (!holding->worker || site->live_bytes > holding->most) {
            holding->worker = worker->picture;
            holding->most = site->live_bytes;
        }
    }
}

/* Of many workers, it adds up either those that are traced now or those that windows left. */
static struct holding find_holding(const struct view *view, const struct page *page)
{
    struct holding holding = {.total = {.stack = page->stack, .place = page->place}};

    vec_for_each (worker, &view->shown->workers) {
        struct path_key key = path_key_of(worker->picture, page->stack, page->place);

        if (page_covers_worker(view, page, worker->picture) &&
            (page->worker_id != ALL_WORKERS || key.is_past == page->is_past))
            add_worker(&holding, worker, key);
    }
    return holding;
}

static void draw_sizes(const struct view *view, struct area area, const struct holding *holding)
{
    const struct site *total = &holding->total;
    struct area line = area_take_top(&area, 1);
    AUTO_FREE char *tags = describe_site_tags(total);

    if (!holding->worker) {
        put(&line, STYLE_QUIET, "This stack holds nothing that is traced now.");
        return;
    }
    if (path_key_of(holding->worker, total->stack, total->place).is_past)
        put_format(&line, STYLE_CAUTION, "[window %s] ",
                   word_moment(view, holding->worker->facts.tracing.window_time).text);
    put(&line, STYLE_NOTABLE, tags);
    put_format(&line, STYLE_STRONG, "%s in %s",
               describe_bytes(total->live_bytes, total->estimated).text,
               word_blocks(total->live_count, total->place).text);
    put_format(&line, STYLE_PLAIN, " of %s on average",
               format_bytes((double)total->live_bytes / (double)MAX(total->live_count, 1)).text);
    if (total->bytes_per_second != 0)
        put_format(&line, style_of_rate(total->bytes_per_second), ", %s",
                   format_rate((double)total->bytes_per_second).text);
    if (holding->workers > 1)
        put_format(&area, STYLE_PLAIN, "In %zu workers; %d holds the most, %s.", holding->workers,
                   holding->worker->facts.pid, format_bytes((double)holding->most).text);
    else
        put_format(&area, STYLE_PLAIN, "In worker %d%s.", holding->worker->facts.pid,
                   is_running(holding->worker) ? "" : ", at its exit");
    if (total->total_age > 0)
        put_format(
            &area, STYLE_PLAIN, " Their mean age is %s.",
            format_duration(fmin(total->total_age / (double)total->live_count, INT_MAX)).text);
}

static const struct pool_reading *pool_of(const struct holding *holding)
{
    struct site_place place = holding->total.place;

    for (size_t i = 0; holding->worker && place.pool && i < holding->worker->pools.count; i++) {
        const struct pool_reading *pool = &holding->worker->pools.items[i];

        if (pool->device == place.device && strcmp(pool->name, place.pool) == 0)
            return pool;
    }
    return NULL;
}

static void draw_whole_frame(struct area area, const struct frame *frame)
{
    AUTO_FREE char *source = frame->file ? must_format("%s:%d", frame->file, frame->line) : NULL;
    AUTO_FREE char *address = must_format("%s%s0x%" PRIx64, frame->module ? frame->module : "",
                                          frame->module ? "+" : "", frame->address);
    struct area place = area_take_bottom(&area, area.height > 2);

    panel_title(&area, "In full");
    panel_paragraph(&area, STYLE_PLAIN, frame->function ? frame->function : "(no name)");
    place = area.height > 0 ? area : place;
    if (source)
        put_format(&place, STYLE_ACCENT, "%s  ", source);
    if (frame->language == LANGUAGE_NATIVE)
        put(&place, STYLE_QUIET, address);
}

static void draw(struct view *view, struct area area)
{
    static const struct column NUMBER = {"#", NULL, 4, false, ORDER_NONE, draw_number};
    static const struct column FRAME = {
        "CALL STACK, INNERMOST FIRST", NULL, 0, true, ORDER_NONE, draw_frame};
    static const struct column_use COLUMNS[] = {{&NUMBER, 30, 0}, {&FRAME, 0, 0}, {0}};
    enum { SIZES, HISTOGRAMS, TABLE, WHOLE, BANDS };
    const struct row *row = view_selected(view);
    struct holding holding = find_holding(view, view_page(view));
    const struct pool_reading *pool = pool_of(&holding);
    struct band bands[BANDS] = {
        [SIZES] = {.rank = 1, .least = 1, .ideal = 2},
        [HISTOGRAMS] = {.rank = 3, .least = 3, .ideal = pool ? MAX(area.height / 4, 3) : 0},
        [TABLE] = {.rank = 0,
                   .least = MAX(area.height / 2, 2),
                   .ideal = table_height(view, 0),
                   .takes_rest = true},
        [WHOLE] = {.rank = 2, .least = 3, .ideal = MAX(area.height / 5, 3)},
    };

    layout_bands(area, bands, BANDS);
    draw_sizes(view, bands[SIZES].area, &holding);
    if (pool)
        histograms_of_pool(bands[HISTOGRAMS].area, pool);
    table_draw(view, bands[TABLE].area, (struct table){COLUMNS, 0, "It has no frames."});
    if (row && row->kind != ROW_TEXT)
        draw_whole_frame(bands[WHOLE].area, stack_of(view)->frames[row->frame]);
}

const struct page_type FRAMES_PAGE = {"Stack", CAN_SEARCH | HAS_FRAMES, list, draw};
