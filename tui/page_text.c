/* The pages that are text to scroll through: help, blind spots, and the command's output. */
#include "tui/keys.h"
#include "tui/match.h"
#include "tui/pages.h"
#include "tui/transcript.h"
#include "user/model/describe.h"

#include <sys/param.h>

/* Takes over `text`. */
static void add_line(struct view *view, const char *label, char *text)
{
    vec_push(&view->rows, (struct row){.id = view->rows.count, .text = text, .label = label});
}

static void list_help(struct view *view, const struct page *page)
{
    (void)page;
    for (const struct binding *binding = BINDINGS; binding->keys[0]; binding++) {
        if (binding->help)
            add_line(view, binding->label, must_strdup(binding->help));
    }
}

static void list_blind_spots(struct view *view, const struct page *page)
{
    blind_spot_list spots = describe_blind_spots(view->shown->snapshot);

    (void)page;
    vec_for_each (spot, &spots)
        add_line(view, blind_kind_name(spot->kind), blind_spot_summary(spot));
    if (spots.count == 0)
        add_line(view, NULL, must_strdup("There is no known blind spot."));
    blind_spots_free(&spots);
}

static void list_output(struct view *view, const struct page *page)
{
    AUTO_FREE char *output = view->hooks.read_output(view->hooks.context);

    for (const char *next = output; *next;)
        add_line(view, NULL, transcript_next_line(&next));
    if (view->rows.count == 0)
        add_line(view, NULL, must_strdup("The command has written nothing yet."));
    filter_rows(view, 0, page->filter);
}

static int label_width(const struct view *view, struct area area)
{
    int width = 0;

    vec_for_each (row, &view->rows)
        width = MAX(width, row->label ? canvas_measure(area.canvas, row->label) + 3 : 0);
    return MIN(width, area.width / 2);
}

/* The row from which the rest just fills the page. */
static size_t last_top(const struct view *view, struct area body)
{
    size_t top = view->rows.count;

    for (int lines = 0; top > 0; top--) {
        lines +=
            MAX(put_wrapped(area_line(body, -1), STYLE_PLAIN, view->rows.items[top - 1].text), 1);
        if (lines > body.height)
            return MIN(top, view->rows.count - 1);
    }
    return 0;
}

/* The selection is the first row in sight. Output stays at its end unless it is scrolled back. */
static void draw(struct view *view, struct area area)
{
    struct page *page = view_page(view);
    struct area labels = area_take_left(&area, label_width(view, area));
    size_t last = last_top(view, area);
    AUTO_MATCHER search = matcher_create(view, view->search);

    if (page->kind == PAGE_OUTPUT && (!page->selection.is_chosen || page->selection.index >= last))
        page->selection = (struct selection){.index = last};
    else if (page->selection.index > last)
        view_select(view, (long)last);
    view->rows_in_sight = area.height;
    for (size_t i = page->selection.index; i < view->rows.count && area.height > 0; i++) {
        const struct row *row = &view->rows.items[i];
        bool is_found = view->search[0] && matcher_accepts(&search, row);
        int lines = MAX(put_wrapped(area, is_found ? STYLE_NOTABLE : STYLE_PLAIN, row->text), 1);
        struct area label = area_take_top(&labels, lines);

        area_take_top(&area, lines);
        area_take_right(&label, 2);
        put_right(&label, STYLE_ACCENT, row->label ? row->label : "");
    }
}

const struct page_type HELP_PAGE = {"Help", IS_TEXT | CAN_SEARCH, list_help, draw};
const struct page_type BLIND_SPOTS_PAGE = {"Blind spots", IS_TEXT | CAN_SEARCH, list_blind_spots,
                                           draw};
const struct page_type OUTPUT_PAGE = {"Output", IS_TEXT | CAN_SEARCH | CAN_FILTER, list_output,
                                      draw};
