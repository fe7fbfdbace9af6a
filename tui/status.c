#include "tui/status.h"

#include "tui/cursor.h"
#include "tui/pages.h"
#include "tui/wording.h"
#include "user/model/describe.h"

static void put_badge(struct area *line, enum style style, const char *label, const char *value)
{
    put_format(line, style, " %s%s ", label, value);
    put(line, STYLE_PLAIN, " ");
}

static void draw_badges(struct view *view, struct area *line)
{
    if (view->is_paused)
        put_badge(line, STYLE_CAUTION_BADGE, "PAUSED", "");
    if (view->mark)
        put_badge(line, STYLE_MATCH, "SINCE ",
                  format_duration(view->mark->snapshot->duration).text);
    if (view->has_cursor)
        put_badge(line, STYLE_CAUTION_BADGE, "AT ", format_duration(view->cursor).text);
    if (view_page(view)->filter[0])
        put_badge(line, STYLE_HEADING, "FILTER ", view_page(view)->filter);
}

static void draw_overhead(const struct view *view, struct area *line)
{
    const struct snapshot *snapshot = view->shown->snapshot;
    double most = 0;

    vec_for_each (worker, &snapshot->workers) {
        if (is_running(*worker))
            most = fmax(most, (*worker)->facts.tracing.overhead);
    }
    put_format(line, most > snapshot->policy.budget ? STYLE_CAUTION : STYLE_PLAIN, "overhead %s%s",
               view->shown->running > 1 && most >= 0.01 ? "up to " : "", describe_share(most).text);
    put(line, STYLE_QUIET, " · ");
}

/* A grave one gets its whole sentence; the rest are named. */
static void draw_blind_spots(struct area line, const blind_spot_list *spots)
{
    if (spots->count == 0) {
        put(&line, STYLE_QUIET, "no blind spots");
        return;
    }
    bool is_grave = blind_kind_is_grave(spots->items[0].kind);
    AUTO_FREE char *summary = blind_spot_summary(&spots->items[0]);

    put_format(&line, is_grave ? STYLE_BAD : STYLE_PLAIN,
               "%s (b):", word_count((int64_t)spots->count, "blind spot").text);
    if (is_grave)
        put_format(&line, STYLE_BAD, " %s", summary);
    for (size_t i = is_grave; i < spots->count; i++)
        put_format(&line, STYLE_QUIET, " %s", blind_kind_name(spots->items[i].kind));
}

static void draw_watching(struct view *view, struct area line)
{
    blind_spot_list spots = describe_blind_spots(view->shown->snapshot);

    put_format(&line, STYLE_PLAIN, "%zu running", view->shown->running);
    put(&line, STYLE_QUIET, " · ");
    if (view->shown->running > 0)
        draw_overhead(view, &line);
    vec_for_each (spot, &spots) {
        if (spot->kind == BLIND_TABLES_PENDING && view->hooks.is_live)
            put_format(&line, STYLE_CAUTION, "unwind tables: %s to go · ",
                       format_count(spot->count).text);
    }
    view_add_hotspot(view, (struct hotspot){line, CLICK_KEY, 'b'});
    draw_blind_spots(line, &spots);
    blind_spots_free(&spots);
}

static void draw_past(struct view *view, struct area line)
{
    AUTO_FREE char *event = cursor_describe_event(view);

    if (page_abilities(view) & (HAS_STACKS | HAS_FRAMES))
        put_format(&line, STYLE_CAUTION, "Stacks have no history: these are as of %s.",
                   format_duration(view->shown->snapshot->duration).text);
    else
        put_format(&line, STYLE_PLAIN, "Last event: %s", event ? event : "none");
}

void status_draw(struct view *view, struct area line)
{
    if (!view->shown)
        return;
    draw_badges(view, &line);
    if (view->answer)
        put(&line, STYLE_STRONG, view->answer);
    else if (view->notice)
        put(&line, STYLE_CAUTION, view->notice);
    else if (view->has_cursor)
        draw_past(view, line);
    else
        draw_watching(view, line);
}
