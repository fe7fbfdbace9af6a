#include "tui/wording.h"

#include "user/model/describe.h"

#include <stdio.h>
#include <string.h>

/* Below this, a rate is noise more often than not. */
enum { NOTABLE_BYTES_PER_SECOND = 10000 };

static const double LONGEST_FORECAST_DAYS = 30;
static const double DAY = 86400;

static bool was_killed(struct worker_exit exit)
{
    return exit.reason != STILL_RUNNING && exit.reason != EXITED && exit.reason != ENDED_UNSEEN;
}

struct short_text word_state(const struct worker_picture *worker)
{
    return is_running(worker) ? describe_tracing(&worker->facts.tracing)
                              : describe_exit(worker->facts.exit);
}

enum style style_of_state(const struct view *view, const struct worker_picture *worker)
{
    const struct tracing *tracing = &worker->facts.tracing;

    if (!is_running(worker))
        return was_killed(worker->facts.exit) ? STYLE_BAD : STYLE_PLAIN;
    if (tracing->is_pinned || tracing->overhead > view->shown->snapshot->policy.budget)
        return STYLE_CAUTION;
    return tracing_is_continuous(tracing) ? STYLE_GOOD : STYLE_ACCENT;
}

struct short_text word_moment(const struct view *view, double time)
{
    struct short_text result;

    if (view->hooks.is_live)
        snprintf(result.text, sizeof(result.text), "%.16s ago",
                 format_duration(fmax(view->shown->snapshot->duration - time, 0)).text);
    else
        snprintf(result.text, sizeof(result.text), "at %.16s", format_duration(time).text);
    return result;
}

struct short_text word_time_left(double seconds)
{
    struct short_text result;

    if (seconds >= 2 * DAY)
        snprintf(result.text, sizeof(result.text), "%s%.0f days left",
                 seconds > LONGEST_FORECAST_DAYS * DAY ? "over " : "",
                 fmin(seconds / DAY, LONGEST_FORECAST_DAYS));
    else
        snprintf(result.text, sizeof(result.text), "%.16s left", format_duration(seconds).text);
    return result;
}

struct short_text word_count(int64_t count, const char *noun)
{
    struct short_text result;

    snprintf(result.text, sizeof(result.text), "%.18s %.10s%s", format_count((uint64_t)count).text,
             noun, count == 1 ? "" : "s");
    return result;
}

struct short_text word_blocks(int64_t count, struct site_place place)
{
    if (domain_is_pages(place.domain))
        return word_count(count, "page");
    return word_count(count, domain_is_mmap(place.domain) ? "mapping" : "block");
}

enum style style_of_rate(int64_t bytes_per_second)
{
    if (bytes_per_second >= NOTABLE_BYTES_PER_SECOND)
        return STYLE_CAUTION;
    return bytes_per_second == 0 ? STYLE_QUIET : STYLE_PLAIN;
}

const char *word_event_kind(const struct row *row)
{
    static const char *const MILESTONES[] = {"attach", "fork", "exec", "exit"};
    static const char *const EVENTS[EVENT_KINDS] = {
        [EVENT_ALLOCATION_FAILED] = "failure",
        [EVENT_POOL_FLUSH] = "flush",
        [EVENT_TRACING_CHANGED] = "tracing",
        [EVENT_OOM_KILL] = "OOM kill",
    };

    return row->event.milestone ? MILESTONES[row->event.milestone->kind]
                                : EVENTS[row->event.traced->kind];
}

const char *event_text(const struct row *row)
{
    return row->event.milestone ? row->event.milestone->text : row->text;
}

pid_t event_pid(const struct row *row)
{
    return row->event.milestone ? row->event.milestone->pid : row->event.traced->pid;
}

bool event_is_grave(const struct row *row)
{
    const struct milestone *milestone = row->event.milestone;

    if (!milestone)
        return row->event.traced->kind == EVENT_ALLOCATION_FAILED ||
               row->event.traced->kind == EVENT_OOM_KILL;
    return milestone->kind == MILESTONE_EXIT && was_killed(milestone->exit);
}
