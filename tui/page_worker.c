/* One worker: its history, what its growth is made of, and its stacks. */
#include "tui/chart.h"
#include "tui/layout.h"
#include "tui/meter.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/stack_rows.h"
#include "tui/table.h"
#include "tui/wording.h"
#include "user/model/describe.h"
#include "user/model/describe_oom.h"

#include <sys/param.h>

static void draw_identity(const struct view *view, struct area line,
                          const struct worker_picture *worker)
{
    put_format(&line, STYLE_STRONG, "%d ", worker->facts.pid);
    put_right(&line, style_of_state(view, worker), word_state(worker).text);
    area_take_right(&line, 2);
    put(&line, STYLE_PLAIN, short_command(worker->facts.command));
}

static void put_figure(struct area *line, const char *label, int64_t bytes)
{
    if (bytes == 0)
        return;
    put_format(line, STYLE_ACCENT, "%s ", label);
    put_format(line, STYLE_PLAIN, "%s  ", format_bytes((double)bytes).text);
}

static void draw_figures(struct area line, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;

    put(&line, STYLE_ACCENT, "Course ");
    put_format(&line, STYLE_PLAIN, "%s  ", shape_kind_name(worker->shape));
    put_figure(&line, "RSS", (int64_t)facts->rss_bytes);
    put_figure(&line, "Private", (int64_t)facts->private_bytes);
    put_figure(&line, "Swap", facts->footprint.swap);
    put_figure(&line, "Inherited", facts->footprint.inherited);
    put_figure(&line, "Segments", facts->footprint.segments);
}

static void draw_parts(struct view *view, struct area area, const struct worker_picture *worker,
                       const line_list *notes)
{
    enum { IDENTITY, METER, CHART, FIGURES, NOTES, SPLIT, TABLE, BANDS };
    struct band bands[BANDS] = {
        [IDENTITY] = {.rank = 0, .least = 1, .ideal = 1},
        [METER] = {.rank = 2, .least = 1, .ideal = 1},
        [CHART] = {.rank = 5, .least = 3, .ideal = MAX(area.height / 4, 3)},
        [FIGURES] = {.rank = 6, .least = 1, .ideal = 1},
        [NOTES] = {.rank = 4, .least = 1, .ideal = (int)notes->count},
        [SPLIT] = {.rank = 3, .least = 3, .ideal = panel_split_height(worker)},
        [TABLE] = {.rank = 1,
                   .least = MAX(area.height / 3, 2),
                   .ideal = table_height(view, 0),
                   .takes_rest = true},
    };

    layout_bands(area, bands, BANDS);
    draw_identity(view, bands[IDENTITY].area, worker);
    meter_draw(view, bands[METER].area,
               (struct meter){"Memory", worker->memory_bytes, worker->memory_bytes_per_second,
                              &worker->history, worker->facts.limit, INFINITY});
    chart_draw(view, bands[CHART].area, &worker->history);
    draw_figures(bands[FIGURES].area, worker);
    vec_for_each (note, notes) {
        struct area line = area_take_top(&bands[NOTES].area, 1);
        put(&line, STYLE_NOTABLE, *note);
    }
    panel_split(bands[SPLIT].area, worker);
    table_draw_stacks(view, bands[TABLE].area);
}

static void draw(struct view *view, struct area area)
{
    const struct worker_picture *worker = digest_worker(view->shown, view_page(view)->worker_id);

    if (!worker) {
        put_wrapped(area, STYLE_PLAIN, "This worker has exited and been forgotten. Esc goes back.");
        return;
    }
    line_list notes = describe_memory(view->shown->snapshot, worker);
    if (worker->facts.exit.reason == KILLED_BY_OOM) {
        line_list story = describe_oom_kill(view->shown->snapshot, worker);

        vec_for_each (line, &story)
            vec_push(&notes, *line);
        vec_free(&story);
    }
    draw_parts(view, area, worker, &notes);
    line_list_free(&notes);
}

const struct page_type WORKER_PAGE = {"Worker", IS_LIST | CAN_SORT | HAS_STACKS | HAS_TIME,
                                      list_sorted_stacks, draw};
