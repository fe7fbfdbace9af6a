#include "tui/cursor.h"

#include "tui/wording.h"
#include "user/model/describe_pools.h"

void cursor_place(struct view *view, double time)
{
    view->has_cursor = time < view->shown->snapshot->duration;
    view->cursor = fmax(time, 0);
    view->rows_are_stale = true;
    if (view_page(view)->kind != PAGE_EVENTS || !view_selected(view))
        return;
    vec_for_each (row, &view->rows) {
        if (row->event.time <= view_time(view)) {
            view_select(view, row - view->rows.items);
            return;
        }
    }
}

struct search {
    double from;
    int direction;
    double nearest; /* the distance; infinite until one is found */
    double time;
};

static void consider(struct search *search, double time)
{
    double distance = (time - search->from) * search->direction;

    if (distance > 0 && distance < search->nearest) {
        search->nearest = distance;
        search->time = time;
    }
}

static void go_to_nearest(struct view *view, const struct search *search)
{
    if (isfinite(search->nearest) || search->direction > 0)
        cursor_place(view, isfinite(search->nearest) ? search->time : INFINITY);
}

void cursor_step(struct view *view, int direction)
{
    struct search search = {view_time(view), direction, INFINITY, 0};

    vec_for_each (point, &view->shown->snapshot->history)
        consider(&search, point->time);
    go_to_nearest(view, &search);
}

void cursor_jump(struct view *view, int direction)
{
    struct search search = {view_time(view), direction, INFINITY, 0};

    vec_for_each (milestone, &view->journal.milestones)
        consider(&search, milestone->time);
    vec_for_each (event, &view->shown->snapshot->events)
        consider(&search, event->time);
    go_to_nearest(view, &search);
}

char *cursor_describe_event(const struct view *view)
{
    struct row latest = {.event.time = -1};

    vec_for_each (milestone, &view->journal.milestones) {
        if (milestone->time <= view->cursor && milestone->time >= latest.event.time)
            latest = (struct row){.event = {milestone->time, .milestone = milestone}};
    }
    vec_for_each (event, &view->shown->snapshot->events) {
        if (event->time <= view->cursor && event->time >= latest.event.time)
            latest = (struct row){.event = {event->time, .traced = event}};
    }
    if (!latest.event.milestone)
        return latest.event.traced ? describe_event(latest.event.traced) : NULL;
    return must_format("at %s, %d: %s: %s", format_duration(latest.event.time).text,
                       event_pid(&latest), word_event_kind(&latest), event_text(&latest));
}
