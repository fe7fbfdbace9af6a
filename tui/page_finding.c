/* One finding: its evidence, what to do, and the workers that it is about. */
#include "tui/chart.h"
#include "tui/findings.h"
#include "tui/layout.h"
#include "tui/match.h"
#include "tui/meter.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/table.h"
#include "tui/worker_rows.h"

#include <sys/param.h>

static void list(struct view *view, const struct page *page)
{
    const struct finding *finding = finding_by_id(view, page->finding_id);

    for (size_t i = 0; finding && i < finding->pids.count; i++) {
        const struct worker_picture *worker = finding_worker(view, finding, i);

        if (worker)
            add_worker_row(view, worker);
    }
    filter_rows(view, 0, page->filter);
}

/* Returns the lines needed. */
static int put_item(struct area *area, const char *label, enum style style, const char *text)
{
    struct area body = *area;
    struct area margin = area_take_left(&body, 7);

    put_format(&margin, STYLE_ACCENT, "%6s", label);
    int lines = put_wrapped(body, style, text);
    area_take_top(area, lines);
    return lines;
}

static int draw_reasons(struct area area, const struct finding *finding)
{
    AUTO_FREE char *confidence =
        must_format("Confidence is %s.%s%s", confidence_name(finding->confidence),
                    finding->estimated ? " The figures are estimates." : "",
                    finding->is_over ? " Its workers have exited." : "");
    int lines = finding->next_step ? put_item(&area, "Next", STYLE_GOOD, finding->next_step) : 0;

    vec_for_each (line, &finding->evidence)
        lines += put_item(&area, line == finding->evidence.items ? "Why" : "", STYLE_PLAIN, *line);
    return lines + put_item(&area, "", STYLE_QUIET, confidence);
}

static void draw(struct view *view, struct area area)
{
    enum { SUMMARY, REASONS, METER, CHART, TABLE, BANDS };
    const struct finding *finding = finding_by_id(view, view_page(view)->finding_id);
    struct area nowhere = area_line(area, -1);

    if (!finding) {
        put_wrapped(area, STYLE_PLAIN, "This finding no longer holds. Esc goes back.");
        return;
    }
    int reason_lines = draw_reasons(nowhere, finding);
    struct band bands[BANDS] = {
        [SUMMARY] = {.rank = 0,
                     .least = MAX(area.height / 3, 1),
                     .ideal = panel_finding(nowhere, finding, STYLE_PLAIN)},
        [REASONS] = {.rank = 2, .least = MAX(area.height / 2, 1), .ideal = reason_lines},
        [METER] = {.rank = 3, .least = 1, .ideal = 1},
        [CHART] = {.rank = 4, .least = 3, .ideal = MAX(area.height / 3, 3)},
        [TABLE] = {.rank = 1, .least = 2, .ideal = table_height(view, 0), .takes_rest = true},
    };

    layout_bands(area, bands, BANDS);
    panel_finding(bands[SUMMARY].area, finding, finding_style(finding));
    draw_reasons(bands[REASONS].area, finding);
    meter_draw(view, bands[METER].area,
               (struct meter){"At stake", finding->bytes, finding->bytes_per_second,
                              &finding->history, finding->limit, finding->seconds_to_limit});
    chart_draw(view, bands[CHART].area, &finding->history);
    table_draw_workers(view, bands[TABLE].area, 0);
}

const struct page_type FINDING_PAGE = {"Finding", IS_LIST | HAS_TIME | PICKS_WORKER, list, draw};
