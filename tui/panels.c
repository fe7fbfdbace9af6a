#include "tui/panels.h"

#include "tui/chart.h"
#include "tui/stack_rows.h"
#include "user/model/describe.h"
#include "user/model/headline.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum { LEAST_WIDTH_FOR_HANGING = 60, LONGEST_BAR = 60 };

void panel_title(struct area *area, const char *format, ...)
{
    struct area line = area_take_top(area, 1);
    char title[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(title, sizeof(title), format, arguments);
    va_end(arguments);
    area_fill(line, STYLE_QUIET, "─");
    area_take_left(&line, 1);
    put_format(&line, STYLE_ACCENT, " %s ", title);
}

void panel_paragraph(struct area *area, enum style style, const char *text)
{
    area_take_top(area, put_wrapped(*area, style, text));
}

static void put_frame(struct area *area, const char *lead, enum style style,
                      const struct frame *frame)
{
    if (area->height == 0)
        return;
    struct area line = area_take_top(area, 1);
    AUTO_FREE char *text = describe_frame(frame);

    put_format(&line, STYLE_QUIET, "%6s ", lead);
    put(&line, style, text);
}

static size_t first_caller(const struct stack *stack)
{
    const struct frame *headline = headline_frame(stack);
    size_t index = 0;

    while (index < stack->depth && stack->frames[index++] != headline)
        continue;
    return index;
}

void panel_stack(const struct view *view, struct area area, const struct stack *stack)
{
    const struct frame *beneath = headline_library_frame(stack);

    if (stack->depth > 0)
        put_frame(&area, "in", STYLE_STRONG, headline_frame(stack));
    if (beneath)
        put_frame(&area, "└ into", STYLE_ACCENT, beneath);
    for (size_t i = first_caller(stack); i < stack->depth && area.height > 0; i++) {
        if (view->shows_plumbing || !frame_is_plumbing(stack->frames[i]))
            put_frame(&area, "from", STYLE_PLAIN, stack->frames[i]);
    }
    if (stack->cut != CUT_NONE) {
        AUTO_FREE char *cut = describe_cut(stack->cut);
        put_format(&area, STYLE_CAUTION, "%6s %s", "", cut);
    }
}

int panel_split_height(const struct worker_picture *worker)
{
    int lines = 1;

    for (enum growth_part part = 0; part < GROWTH_PARTS; part++)
        lines += worker->split.parts[part] != 0;
    return lines;
}

static enum growth_part largest_part(const struct split *split)
{
    enum growth_part largest = 0;

    for (enum growth_part part = 0; part < GROWTH_PARTS; part++) {
        if (llabs(split->parts[part]) > llabs(split->parts[largest]))
            largest = part;
    }
    return largest;
}

/* The largest first, so that a short panel leaves out what matters least. */
void panel_split(struct area area, const struct worker_picture *worker)
{
    struct split left = worker->split;
    double scale = fabs((double)left.parts[largest_part(&left)]);

    panel_title(&area, "Growth of %d since it came under watch: %s", worker->facts.pid,
                format_change((double)left.total).text);
    for (enum growth_part part; left.parts[part = largest_part(&left)] != 0; left.parts[part] = 0) {
        struct area line = area_take_top(&area, 1);
        double bytes = (double)left.parts[part];
        bool is_undivided = part == PART_LIVE_HEAP && left.heap_is_undivided;
        enum style style = part == PART_UNEXPLAINED ? STYLE_CAUTION : STYLE_CHART;

        put_format(&line, STYLE_PLAIN, " %-18s %9s  ",
                   is_undivided ? "heap, live or not" : growth_part_label(part),
                   format_change(bytes).text);
        bar_put(&line, style, bytes > 0 ? "■" : "░", fabs(bytes) / scale,
                MIN(line.width - 1, LONGEST_BAR));
    }
}

int panel_banner(struct area area, enum style badge_style, const char *badge, const char *text)
{
    AUTO_FREE char *label = must_format(" %s ", badge);
    int width = canvas_measure(area.canvas, label);
    struct area line = area;

    if (area.width < LEAST_WIDTH_FOR_HANGING)
        return put_wrapped(area, STYLE_STRONG, text);
    for (char *letter = label; *letter; letter++)
        *letter = (char)toupper(*letter);
    put(&line, badge_style, label);
    area_take_left(&area, width + 1);
    return put_wrapped(area, STYLE_STRONG, text);
}

int panel_finding(struct area area, const struct finding *finding, enum style badge_style)
{
    return panel_banner(area, badge_style, finding_kind_name(finding->kind), finding->summary);
}

static void put_choice(struct view *view, struct area *line, char key, const char *text)
{
    struct area start = *line;

    put(line, STYLE_STRONG, text);
    put_format(line, STYLE_QUIET, " (%c)", key);
    view_add_hotspot(
        view, (struct hotspot){area_take_left(&start, start.width - line->width), CLICK_KEY, key});
}

void panel_stack_choices(struct view *view, struct area line)
{
    static const char *const ORDERS[] = {"growth", "live bytes", "count"};
    const struct page *page = view_page(view);
    bool is_additive = page->kind == PAGE_FLAME && page->domains == 0;

    put(&line, STYLE_PLAIN, " ");
    put_choice(view, &line, 'd',
               is_additive ? "heap, mmap and CUDA" : domain_choice_name(page->domains));
    put(&line, STYLE_PLAIN, " of ");
    put_choice(view, &line, 'a', word_scope(view, page).text);
    put(&line, STYLE_PLAIN, " by ");
    put_choice(view, &line, 's', ORDERS[page->order]);
}
