/* Draws the flame graph, and says what the selected box is. */
#include "tui/flame.h"
#include "tui/match.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/stack_rows.h"
#include "tui/wording.h"
#include "user/model/describe.h"

#include <string.h>
#include <sys/param.h>

static const struct function *function_of(const struct view *view, const struct row *box)
{
    return &view->index.functions.list.items[flame_function(view, box)];
}

/* By name, so that a function keeps its colour wherever it is. */
static enum style style_of_box(const struct view *view, const struct row *box)
{
    const char *name = function_of(view, box)->name;

    if (box->box.level == 0)
        return STYLE_HEADING;
    return STYLE_FLAME + hash_bytes(name, strlen(name)) % (STYLE_LAST_FLAME - STYLE_FLAME + 1);
}

/* In a narrow box, the last part of "at::native::empty(...)" says more than the first. */
static const char *fitting_name(struct area cell, const char *name)
{
    for (const char *scope; canvas_measure(cell.canvas, name) > cell.width; name = scope + 2) {
        scope = strstr(name, "::");
        if (!scope || scope > name + strcspn(name, "(<"))
            break;
    }
    return name;
}

static void draw_box(struct view *view, struct area line, const struct row *box, enum style style)
{
    enum { NARROWEST_WITH_GAP = 3 };

    area_take_left(&line, box->box.left);
    struct area cell = area_take_left(&line, box->box.width);
    view_add_hotspot(view, (struct hotspot){cell, CLICK_ROW, (double)(box - view->rows.items)});
    area_take_right(&cell, cell.width >= NARROWEST_WITH_GAP && line.width > 0);
    area_fill(cell, style, " ");
    if (style == STYLE_SELECTED)
        put(&cell, style, "▸");
    if (cell.width > 1)
        put(&cell, style, fitting_name(cell, function_of(view, box)->name));
}

/* Returns the first level in sight. Some callees stay in sight too. */
static int scroll(struct view *view, int level, int height)
{
    struct selection *selection = &view_page(view)->selection;
    int levels = 0;

    vec_for_each (box, &view->rows)
        levels = MAX(levels, box->box.level + 1);
    int top = MAX((int)selection->top, level + 1 + MIN(height / 3, 3) - height);
    selection->top = (size_t)MAX(MIN(top, MIN(level, levels - height)), 0);
    return (int)selection->top;
}

static void draw_boxes(struct view *view, struct area area, const struct row *selected)
{
    int top = scroll(view, selected->box.level, area.height);
    AUTO_MATCHER search = matcher_create(view, view->search);

    view->rows_in_sight = area.height;
    vec_for_each (box, &view->rows) {
        struct area line = area_line(area, box->box.level - top);
        if (line.height == 0)
            continue;
        enum style style = view->search[0] && matcher_accepts(&search, box)
                               ? STYLE_MATCH
                               : style_of_box(view, box);

        draw_box(view, line, box, box == selected ? STYLE_SELECTED : style);
    }
}

static struct short_text word_weight(const struct view *view, const struct row *box,
                                     enum order order)
{
    if (order == ORDER_COUNT)
        return word_blocks(box->bytes, box->box.site->place);
    if (view->mark)
        return format_change((double)box->bytes);
    return order == ORDER_GROWTH ? format_rate((double)box->bytes)
                                 : format_bytes((double)box->bytes);
}

static void draw_caption(struct view *view, struct area area, const struct row *box)
{
    const struct function *function = function_of(view, box);
    const struct row *root = box;
    bool is_mapping = box->box.path->key.place.domain == DOMAIN_MMAP;
    enum order order = view_page(view)->order;

    while (root->box.parent >= 0)
        root = &view->rows.items[root->box.parent];
    panel_title(&area, "%s%s%s in %s; %s of %s%s", box->estimated || is_mapping ? "~" : "",
                word_weight(view, box, order).text,
                is_mapping && order != ORDER_COUNT ? " resident" : "",
                word_count(box->count, "stack").text,
                describe_share((double)box->bytes / (double)root->bytes).text,
                view->zoom.depth > 0 ? "the zoomed part of " : "", function_of(view, root)->name);
    put_format(&area, STYLE_STRONG, " %s", function->name);
    put_format(&area, STYLE_QUIET, "  %s", function->source);
}

static void draw(struct view *view, struct area area)
{
    enum { LINES_FOR_CHOICES = 8, LINES_FOR_CAPTION = 5 };
    const struct row *box = view_selected(view);

    panel_stack_choices(view, area_take_top(&area, area.height >= LINES_FOR_CHOICES));
    if (!box) {
        put_wrapped(area, STYLE_QUIET,
                    "No traced stack has any weight here. Try another domain with d, or another "
                    "weight with s. The Stacks view says why a worker has none.");
        return;
    }
    draw_caption(view, area_take_bottom(&area, area.height >= LINES_FOR_CAPTION ? 2 : 0), box);
    draw_boxes(view, area, box);
}

const struct page_type FLAME_PAGE = {
    "Flame", IS_LIST | CAN_SORT | HAS_STACKS | HAS_SCOPE | HAS_FRAMES | CAN_WALK, flame_list, draw};
