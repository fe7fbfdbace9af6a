#include "tui/prompt.h"

#include "tui/input.h"
#include "tui/match.h"
#include "tui/panels.h"
#include "user/model/describe.h"

#include <string.h>
#include <sys/param.h>

static char *typed_text(struct view *view)
{
    return view->prompt == PROMPT_SEARCH ? view->search : view_page(view)->filter;
}

void prompt_open(struct view *view, int prompt)
{
    view->prompt = prompt;
    if (prompt == PROMPT_SEARCH)
        view->search[0] = '\0';
}

void search_on(struct view *view, int direction)
{
    if (!view->search[0] || !view_selected(view))
        return;
    AUTO_MATCHER matcher = matcher_create(view, view->search);
    long count = (long)view->rows.count;
    long index = (long)view_page(view)->selection.index + direction;

    for (long tried = 0; tried < count; tried++, index += direction < 0 ? -1 : 1) {
        long wrapped = (index + count) % count;

        matcher_look_ahead(&view->rows, (size_t)wrapped);
        if (matcher_accepts(&matcher, &view->rows.items[wrapped])) {
            view_select(view, wrapped);
            return;
        }
    }
    view_answer(view, must_strdup("No match."));
}

static void edit(char *text, int key)
{
    size_t length = strlen(text);

    if (key == INPUT_ESCAPE) {
        length = 0;
    } else if (key == INPUT_BACKSPACE) {
        while (length > 0 && (text[--length] & 0xc0) == 0x80) /* within a character */
            continue;
    } else if (key >= ' ' && key < INPUT_UP && length + 1 < LONGEST_QUERY) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

static void answer_trace(struct view *view, int key)
{
    const struct worker_picture *worker = digest_worker(view->shown, view->worker_to_trace);

    view->prompt = PROMPT_NONE;
    if (!worker || (key != 'y' && key != 'Y'))
        return;
    view->hooks.trace(view->hooks.context, worker->facts.id, WISH_PIN);
    view_answer(view, must_format("Tracing worker %d exactly. Press t on it again to stop.",
                                  worker->facts.pid));
}

static void answer_inject(struct view *view, int key)
{
    view->prompt = PROMPT_NONE;
    if (key != 'y' && key != 'Y')
        return;
    view->hooks.trace(view->hooks.context, ALL_WORKERS, WISH_GATE);
    view_answer(view, must_strdup("Loading the gate into every worker."));
}

void prompt_handle(struct view *view, int key)
{
    if (view->prompt == PROMPT_TRACE) {
        answer_trace(view, key);
    } else if (view->prompt == PROMPT_INJECT) {
        answer_inject(view, key);
    } else if (key == INPUT_ENTER || key == '\r') {
        view->prompt = PROMPT_NONE;
    } else {
        edit(typed_text(view), key);
        if (view->prompt == PROMPT_SEARCH)
            search_on(view, 0);
        view->rows_are_stale |= view->prompt == PROMPT_FILTER;
        view->prompt = key == INPUT_ESCAPE ? PROMPT_NONE : view->prompt;
    }
}

static char *word_cost(const struct tracing *tracing)
{
    if (tracing->exact_overhead == 0)
        return must_strdup("The cost is not measured for this worker. One that allocates a lot can "
                           "become many times slower.");
    return must_format("It took %s of this worker's time when last measured, against %s now. No "
                       "budget will hold it back.",
                       describe_share(tracing->exact_overhead).text,
                       describe_share(tracing->overhead).text);
}

static void draw_question(struct area screen, const char *question, const char *cost,
                          const char *action)
{
    enum { WIDEST = 60, MARGIN = 2, BARS = 2 };

    area_restyle(screen, STYLE_QUIET);
    area_take_left(&screen, (screen.width - WIDEST) / 2);
    screen = area_take_left(&screen, WIDEST);
    struct area text = screen;
    area_take_left(&text, screen.width == WIDEST ? MARGIN : 0);
    area_take_right(&text, screen.width == WIDEST ? MARGIN : 0);
    int height = put_wrapped(area_line(text, -1), STYLE_PLAIN, cost) + BARS;
    int padding = screen.height >= height + 2;

    height += 2 * padding;

    area_take_top(&screen, (screen.height - height) / 2);
    struct area box = area_take_top(&screen, height);
    area_fill(box, STYLE_PLAIN, " ");
    struct area title = area_take_top(&box, 1);
    struct area choices = area_take_bottom(&box, 1);

    area_take_top(&box, padding);
    area_fill(title, STYLE_CAUTION_BADGE, " ");
    put_format(&title, STYLE_CAUTION_BADGE, "  %s", question);
    area_fill(choices, STYLE_HEADING, " ");
    put_format(&choices, STYLE_HEADING, "  y %s   Any other key cancels", action);
    put_wrapped((struct area){box.canvas, text.left, box.top, text.width, box.height}, STYLE_STRONG,
                cost);
}

static void ask_to_trace(const struct view *view, struct area screen)
{
    const struct worker_picture *worker = digest_worker(view->shown, view->worker_to_trace);
    if (!worker)
        return;
    AUTO_FREE char *question = must_format("Trace worker %d exactly?", worker->facts.pid);
    AUTO_FREE char *cost = word_cost(&worker->facts.tracing);

    draw_question(screen, question, cost, "Trace");
}

void prompt_draw(struct view *view, struct area line, struct area screen)
{
    if (view->prompt == PROMPT_TRACE) {
        ask_to_trace(view, screen);
        return;
    }
    if (view->prompt == PROMPT_INJECT) {
        draw_question(screen, "Load the sampling gate into every worker?",
                      "Each one is stopped for a few milliseconds, and its allocator's code is "
                      "changed until memwatch exits. The heap's totals start again from zero.",
                      "Inject");
        return;
    }
    area_fill(line, STYLE_PLAIN, " ");
    put(&line, STYLE_HEADING, view->prompt == PROMPT_SEARCH ? " Search " : " Filter ");
    put_format(&line, view->answer ? STYLE_BAD : STYLE_STRONG, " %s", typed_text(view));
    put(&line, STYLE_SELECTED, " ");
    put(&line, STYLE_QUIET, "  Enter keeps it, Esc drops it");
}
