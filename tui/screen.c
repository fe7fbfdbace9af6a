#include "tui/screen.h"

#include "tui/keys.h"
#include "tui/layout.h"
#include "tui/pages.h"
#include "tui/prompt.h"
#include "tui/status.h"
#include "user/base/units.h"

#include <string.h>

/* Makes what has been put on the line since `start` a button for `key`. */
static void add_button(struct view *view, struct area start, struct area rest, int key)
{
    view_add_hotspot(
        view, (struct hotspot){area_take_left(&start, start.width - rest.width), CLICK_KEY, key});
}

static void draw_tabs(struct view *view, struct area line)
{
    enum { WIDTH_OF_TABS = 61, WIDTH_OF_OUTPUT_TAB = 10 };
    bool has_room =
        line.width >= WIDTH_OF_TABS + (page_tab_count(view) == TABS ? WIDTH_OF_OUTPUT_TAB : 0);

    for (enum page_kind tab = 0; tab < page_tab_count(view); tab++) {
        struct area start = line;
        bool is_open = tab == view->tab;

        put_format(&line, is_open ? STYLE_SELECTED : STYLE_ACCENT, " %d", tab + 1);
        if (is_open || has_room)
            put_format(&line, is_open ? STYLE_SELECTED : STYLE_PLAIN, " %s ",
                       page_type_of(tab)->title);
        add_button(view, start, line, '1' + (int)tab);
    }
}

static void draw_trail(struct view *view, struct area line)
{
    struct area start = line;

    put_format(&line, STYLE_PLAIN, " %s", page_type_of(view->tab)->title);
    for (size_t i = 0; i < view->depth; i++) {
        bool is_front = i + 1 == view->depth;

        put(&line, STYLE_QUIET, " ›");
        if (is_front)
            add_button(view, start, line, INPUT_ESCAPE);
        put(&line, STYLE_PLAIN, " ");
        put_format(&line, is_front ? STYLE_SELECTED : STYLE_PLAIN, is_front ? " %s " : "%s",
                   page_type_of(view->drilled[i].kind)->title);
    }
}

static void draw_header(struct view *view, struct area line)
{
    enum { WIDTH_FOR_TIME = 40, WIDTH_FOR_NAME = 78, NAME_WIDTH = 10 };
    int needed = WIDTH_FOR_NAME + (page_tab_count(view) == TABS ? NAME_WIDTH : 0);
    bool has_time = view->shown && line.width >= WIDTH_FOR_TIME;

    put(&line, STYLE_STRONG, line.width >= needed ? "memwatch " : "");
    if (has_time)
        put_right(&line, STYLE_QUIET, format_duration(view->shown->snapshot->duration).text);
    if (view->depth > 0)
        draw_trail(view, line);
    else
        draw_tabs(view, line);
}

static void draw_key_bar(struct view *view, struct area line)
{
    enum { WIDTH_FOR_PADDING = 100 };
    unsigned abilities = page_abilities(view);
    int last_key = 0;

    for (const struct binding *binding = BINDINGS; binding->keys[0]; binding++) {
        if (!binding->brief || (binding->needs & ~abilities) || binding->keys[0] == last_key)
            continue;
        struct area start = line;

        if (strlen(binding->label) + strlen(binding->brief) > (size_t)line.width)
            return;
        put(&line, STYLE_STRONG, binding->label);
        put(&line, STYLE_BUTTON, binding->brief);
        put(&line, STYLE_BUTTON, line.canvas->width >= WIDTH_FOR_PADDING ? " " : "");
        add_button(view, start, line, binding->keys[0]);
        area_take_left(&line, 1);
        last_key = binding->keys[0];
    }
}

static void draw_start(const struct view *view, struct area area)
{
    const char *text = view_has_work(view) ? "Reading the stacks" : "Starting";

    area_take_top(&area, area.height / 3);
    area_take_left(&area, area.width / 8);
    put_format(&area, STYLE_STRONG, "%s…", view->notice ? view->notice : text);
}

void screen_draw(struct view *view, struct area screen)
{
    enum { HEADER, PAGE, STATUS, KEYS, BANDS };
    struct band bands[BANDS] = {
        [HEADER] = {.rank = 1, .least = 1, .ideal = 1},
        [PAGE] = {.rank = 0, .least = 3, .ideal = 3, .takes_rest = true},
        [STATUS] = {.rank = 2, .least = 1, .ideal = 1},
        [KEYS] = {.rank = 3, .least = 1, .ideal = 1},
    };

    view->rows_are_stale |= view_page(view)->kind == PAGE_FLAME && view->width != screen.width;
    view->width = screen.width;
    view->hotspots.count = 0;
    view_selected(view);
    layout_bands(screen, bands, BANDS);
    draw_header(view, bands[HEADER].area);
    if (page_is_ready(view))
        page_type_of(view_page(view)->kind)->draw(view, bands[PAGE].area);
    else
        draw_start(view, bands[PAGE].area);
    status_draw(view, bands[STATUS].area);
    draw_key_bar(view, bands[KEYS].area);
    if (view->prompt != PROMPT_NONE)
        prompt_draw(view, area_line(screen, screen.height - 1), screen);
}
