#include "user/model/describe_oom.h"

#include "user/base/text.h"

enum { CURVE_MARKS = 5, MOST_SIBLINGS_NAMED = 4 };

struct sibling {
    pid_t pid;
    int64_t bytes;
};

/* Frees `text` and `more`. */
static char *append(char *text, char *more)
{
    AUTO_FREE char *start = text;
    AUTO_FREE char *end = more;

    return must_format("%s%s", start, end);
}

static char *describe_kill(const struct snapshot *snapshot, const struct worker_picture *victim)
{
    const char *host =
        snapshot->hosts.count > 1 ? host_name_at(&snapshot->hosts, victim->host) : "";
    AUTO_FREE char *text = must_format("The OOM killer ended PID %d%s%s at %s: %s",
                                       victim->facts.pid, *host ? " on " : "", host,
                                       format_duration(victim->time).text, victim->facts.command);

    return text_to_printable(text);
}

static char *describe_limit(struct memory_limit limit)
{
    if (limit.kind == LIMIT_UNKNOWN)
        return must_strdup("Its memory limit is not known.");
    return must_format("Its tightest limit was the %s's, of %s.", limit_kind_name(limit.kind),
                       format_bytes((double)limit.bytes).text);
}

static char *describe_curve(const curve *points)
{
    char *text = must_strdup("Its memory:");
    size_t marks = points->count < CURVE_MARKS ? points->count : CURVE_MARKS;

    for (size_t i = 0; i < marks; i++) {
        const struct curve_point *point =
            &points->items[marks > 1 ? i * (points->count - 1) / (marks - 1) : 0];

        text =
            append(text, must_format(" %s at %s%s", format_bytes((double)point->bytes).text,
                                     format_duration(point->time).text, i + 1 < marks ? "," : "."));
    }
    return text;
}

static int64_t bytes_at(const struct worker_picture *worker, double time)
{
    vec_for_each (point, &worker->history) {
        if (point->time >= time)
            return point->bytes;
    }
    return worker->memory_bytes;
}

/* Those that end in the same look may have been taken down with it. */
static bool ran_beside(const struct worker_picture *worker, const struct worker_picture *victim)
{
    return worker != victim && worker->host == victim->host && worker->facts.pid != 0 &&
           worker->facts.since <= victim->time &&
           (worker->facts.exit.reason == STILL_RUNNING || worker->time >= victim->time);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct sibling *a = left;
    const struct sibling *b = right;

    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->pid, b->pid);
}

static char *describe_siblings(const struct snapshot *snapshot, const struct worker_picture *victim)
{
    VEC(struct sibling) siblings = {0};
    double total = 0;

    vec_for_each (worker, &snapshot->workers) {
        if (!ran_beside(*worker, victim))
            continue;
        vec_push(&siblings,
                 (struct sibling){(*worker)->facts.pid, bytes_at(*worker, victim->time)});
        total += (double)vec_last(&siblings)->bytes;
    }
    if (siblings.count == 0)
        return must_strdup("No other watched worker was running.");
    vec_sort(&siblings, compare_sizes);

    char *text = must_format("Beside it ran %zu worker%s with %s", siblings.count,
                             siblings.count > 1 ? "s" : "", format_bytes(total).text);
    for (size_t i = 0; i < siblings.count && i < MOST_SIBLINGS_NAMED; i++)
        text = append(text, must_format("%s PID %d %s", i > 0 ? "," : ":", siblings.items[i].pid,
                                        format_bytes((double)siblings.items[i].bytes).text));
    text = append(text, must_strdup(siblings.count > MOST_SIBLINGS_NAMED ? ", ..." : "."));
    vec_free(&siblings);
    return text;
}

line_list describe_oom_kill(const struct snapshot *snapshot, const struct worker_picture *victim)
{
    line_list lines = {0};

    vec_push(&lines, describe_kill(snapshot, victim));
    vec_push(&lines, describe_limit(victim->facts.limit));
    if (victim->history.count > 0)
        vec_push(&lines, describe_curve(&victim->history));
    vec_push(&lines, describe_siblings(snapshot, victim));
    return lines;
}
