/* The answer at a glance: what grows, how fast, where, and how long there is. */
#include "tui/chart.h"
#include "tui/findings.h"
#include "tui/layout.h"
#include "tui/meter.h"
#include "tui/pages.h"
#include "tui/panels.h"
#include "tui/table.h"
#include "tui/wording.h"
#include "tui/worker_rows.h"
#include "user/base/text.h"
#include "user/model/describe.h"

#include <string.h>
#include <sys/param.h>

static void list(struct view *view, const struct page *page)
{
    vec_for_each (finding, &view->shown->snapshot->findings)
        vec_push(&view->rows, (struct row){.id = finding_id(finding),
                                           .kind = ROW_FINDING,
                                           .worker = finding_worker(view, finding, 0),
                                           .finding = finding});
    add_ranked_rows(view, page, true);
}

static int draw_verdict(struct area area, enum verdict verdict)
{
    static const struct {
        const char *badge;
        enum style style;
    } BADGES[VERDICTS] = {
        [VERDICT_TOO_EARLY] = {"watching", STYLE_HEADING},
        [VERDICT_LOOKING] = {"looking", STYLE_CAUTION_BADGE},
        [VERDICT_HEALTHY] = {"healthy", STYLE_GOOD_BADGE},
        [VERDICT_GROWING] = {"growing", STYLE_CAUTION_BADGE},
    };

    return panel_banner(area, BADGES[verdict].style, BADGES[verdict].badge,
                        verdict_sentence(verdict));
}

/* The selected finding, or else the top one. Returns the lines needed. */
static int draw_answer(struct view *view, struct area area)
{
    const finding_list *findings = &view->shown->snapshot->findings;
    size_t selected = view_page(view)->selection.index;
    size_t index = selected < findings->count ? selected : 0;

    if (findings->count == 0)
        return draw_verdict(area, view->shown->snapshot->verdict);
    const struct finding *finding = &findings->items[index];
    AUTO_FREE char *badge = findings->count == 1
                                ? must_strdup(finding_kind_name(finding->kind))
                                : must_format("%s %zu/%zu", finding_kind_name(finding->kind),
                                              index + 1, findings->count);

    view_add_hotspot(view, (struct hotspot){area, CLICK_ROW, (double)index});
    area_fill(area_take_left(&area, 1), STYLE_ACCENT, index == selected ? "│" : " ");
    return panel_banner(area, finding_style(finding), badge, finding->summary);
}

/* The time left belongs with the limit that will be reached, which may be a GPU's. */
static struct meter meter_of(const struct snapshot *snapshot)
{
    struct meter meter = {
        "Memory",           snapshot->memory_bytes, snapshot->memory_bytes_per_second,
        &snapshot->history, snapshot->limit,        snapshot->seconds_to_limit};

    vec_for_each (finding, &snapshot->findings) {
        if (isfinite(meter.seconds_left) && finding->seconds_to_limit == meter.seconds_left)
            meter.limit = finding->limit;
    }
    return meter;
}

static const struct site *top_site(const struct row *row)
{
    const char *pool = row->kind == ROW_POOL ? row->worker->pools.items[row->pool].name : NULL;

    vec_for_each (site, &row->worker->sites) {
        if (!pool || (site->place.pool && strcmp(site->place.pool, pool) == 0))
            return site;
    }
    return NULL;
}

static void draw_top_stack(const struct view *view, struct area area, const struct row *row)
{
    const struct site *site = top_site(row);
    double window_time = row->worker->facts.tracing.window_time;

    if (!site) {
        AUTO_FREE char *reason = describe_no_sites(row->worker);
        panel_title(&area, "No stack for %d", row->worker->facts.pid);
        panel_paragraph(&area, STYLE_QUIET, reason);
        return;
    }
    AUTO_FREE char *tags = describe_site_tags(site);
    bool is_past = path_key_of(row->worker, site->stack, site->place).is_past;

    panel_title(&area, "Top stack of %d%s%s: %s%s in %s%s%s", row->worker->facts.pid,
                is_past ? " in the window " : "",
                is_past ? word_moment(view, window_time).text : "", tags,
                describe_bytes(site->live_bytes, site->estimated).text,
                word_blocks(site->live_count, site->place).text, site->bytes_per_second ? ", " : "",
                site->bytes_per_second ? format_rate((double)site->bytes_per_second).text : "");
    panel_stack(view, area, site->stack);
}

static void draw_finding_detail(const struct view *view, struct area area,
                                const struct finding *finding)
{
    if (finding->stack) {
        panel_title(&area, "Where: %s held, %s",
                    describe_bytes(finding->bytes, finding->estimated).text,
                    format_rate((double)finding->bytes_per_second).text);
        panel_stack(view, area, finding->stack);
        return;
    }
    panel_title(&area, "Why, and what to do");
    vec_for_each (line, &finding->evidence)
        panel_paragraph(&area, STYLE_PLAIN, *line);
    panel_paragraph(&area, STYLE_GOOD, finding->next_step ? finding->next_step : "");
}

/* The latest, or NULL. */
static const struct worker_picture *oom_victim(const struct snapshot *snapshot)
{
    const struct worker_picture *victim = NULL;

    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.exit.reason == KILLED_BY_OOM &&
            (!victim || (*worker)->time > victim->time))
            victim = *worker;
    }
    return victim;
}

static void draw_kill(const struct view *view, struct area line,
                      const struct worker_picture *victim)
{
    AUTO_FREE char *command = text_without_directories(victim->facts.command);

    put_format(&line, STYLE_BAD, "The OOM killer ended %d %s, when it held %s: %s",
               victim->facts.pid, word_moment(view, victim->time).text,
               format_bytes((double)victim->memory_bytes).text, command);
}

static void draw(struct view *view, struct area area)
{
    enum { ANSWER, KILL, METER, CHART, TABLE, DETAIL, BANDS, LONGEST_ANSWER = 4 };
    const struct snapshot *snapshot = view->shown->snapshot;
    const struct row *row = view_selected(view);
    const struct worker_picture *victim = oom_victim(snapshot);
    int answer_lines = MIN(draw_answer(view, area_line(area, -1)), LONGEST_ANSWER);
    struct band bands[BANDS] = {
        [ANSWER] = {.rank = 0, .least = MAX(area.height / 4, 2), .ideal = answer_lines},
        [KILL] = {.rank = 1, .least = 1, .ideal = victim != NULL},
        [METER] = {.rank = 1, .least = 1, .ideal = 1},
        [CHART] = {.rank = 4, .least = 3, .ideal = MAX(area.height / 4, 3)},
        [TABLE] = {.rank = 2,
                   .least = 3,
                   .ideal = table_height(view, snapshot->findings.count),
                   .takes_rest = true},
        [DETAIL] = {.rank = 3,
                    .least = 3,
                    .ideal = MIN(MAX(area.height / 3, 3), STACK_PANEL_HEIGHT)},
    };

    layout_bands(area, bands, BANDS);
    draw_answer(view, bands[ANSWER].area);
    if (victim)
        draw_kill(view, bands[KILL].area, victim);
    meter_draw(view, bands[METER].area, meter_of(snapshot));
    chart_draw(view, bands[CHART].area, &snapshot->history);
    table_draw_workers(view, bands[TABLE].area, snapshot->findings.count);
    if (row && row->kind == ROW_FINDING)
        draw_finding_detail(view, bands[DETAIL].area, row->finding);
    else if (row)
        draw_top_stack(view, bands[DETAIL].area, row);
}

const struct page_type OVERVIEW_PAGE = {"Overview", IS_LIST | CAN_SORT | HAS_TIME | PICKS_WORKER,
                                        list, draw};
