#include "user/model/describe_pools.h"

#include "user/base/text.h"
#include "user/model/describe.h"
#include "user/model/headline.h"

#include <string.h>

/* The cap worth naming is the most generous one that still frees this share of what is idle. */
static const double WORTHWHILE_SHARE = 0.75;

static char *describe_miss_share(const struct pool_reading *pool)
{
    double percent = pool->requests ? 100.0 / (double)pool->requests : 0;
    double least = round((double)pool->misses * percent);
    double most = round((double)(pool->misses + pool->doubtful_requests) * percent);

    return least == most ? must_format("%.0f%%", least)
                         : must_format("%.0f%% to %.0f%%", least, most);
}

char *describe_pool(const struct pool_reading *pool)
{
    AUTO_FREE char *share = describe_miss_share(pool);
    AUTO_FREE char *text = must_format(
        "%s on %s: %s in use, %s%s idle%s; %s of %s requests missed", pool->name,
        device_name(pool->device).text, format_bytes((double)pool->in_use.bytes).text,
        pool->estimated_bytes > 0 ? "~" : "",
        format_bytes((double)(pool->held_bytes - pool->in_use.bytes)).text,
        pool->is_since_attach ? " since attach" : "", share, format_count(pool->requests).text);

    return text_to_printable(text);
}

/* The class in which half of the bytes are reached. */
static size_t median_class(const struct amount *classes, size_t count, int64_t total)
{
    size_t index = 0;

    for (int64_t sum = classes[0].bytes; index + 1 < count && 2 * sum < total;)
        sum += classes[++index].bytes;
    return index;
}

static size_t cap_worth_naming(const struct pool_reading *pool)
{
    size_t cap = 0;

    while (cap + 1 < POOL_CAPS && (double)pool->freed_by_cap[cap + 1] >=
                                      WORTHWHILE_SHARE * (double)pool->idle_buffers.bytes)
        cap++;
    return cap;
}

char *describe_idle_buffers(const struct pool_reading *pool)
{
    struct amount idle = pool->idle_buffers;
    if (idle.count == 0)
        return NULL;

    size_t size = median_class(pool->idle_by_size, POOL_SIZE_CLASSES, idle.bytes);
    size_t age = median_class(pool->idle_by_age, POOL_AGE_CLASSES, idle.bytes);
    size_t cap = cap_worth_naming(pool);
    return must_format("  %s idle buffer%s; keeping %s frees %s; typically up to %s, idle %s %s",
                       format_count((uint64_t)idle.count).text, idle.count > 1 ? "s" : "",
                       cap ? format_count((uint64_t)pool_cap_buffers(cap)).text : "none",
                       format_bytes((double)pool->freed_by_cap[cap]).text,
                       format_bytes((double)pool_size_class_limit(size)).text,
                       age ? "over" : "under",
                       format_duration(pool_age_class_limit(age ? age - 1 : 0)).text);
}

struct place_total {
    struct site_place place;
    int64_t bytes;
};

typedef VEC(struct place_total) place_total_list;

static void add_to_totals(place_total_list *totals, const struct site *site)
{
    vec_for_each (total, totals) {
        if (memcmp(&total->place, &site->place, sizeof(site->place)) == 0) {
            total->bytes += site->live_bytes;
            return;
        }
    }
    vec_push(totals, (struct place_total){site->place, site->live_bytes});
}

static int compare_totals(const void *left, const void *right)
{
    const struct site_place *a = &((const struct place_total *)left)->place;
    const struct site_place *b = &((const struct place_total *)right)->place;

    return a->domain != b->domain ? COMPARE(a->domain, b->domain) : COMPARE(a->device, b->device);
}

static char *describe_gpu(const struct worker_picture *worker)
{
    place_total_list totals = {0};
    char *text = NULL;

    vec_for_each (site, &worker->sites) {
        if (domain_is_cuda(site->place.domain))
            add_to_totals(&totals, site);
    }
    vec_sort(&totals, compare_totals);
    vec_for_each (total, &totals) {
        AUTO_FREE char *earlier = text;
        AUTO_FREE char *place = describe_place(total->place);
        text = must_format("%s%s %s %s", earlier ? earlier : "CUDA", earlier ? "," : ":", place,
                           format_bytes((double)total->bytes).text);
    }
    vec_free(&totals);
    if (worker->facts.driver_bytes == 0)
        return text;
    AUTO_FREE char *traced = text;
    return must_format("%s; the driver counts %s, %s of it untraced",
                       traced ? traced : "CUDA: none seen",
                       format_bytes((double)worker->facts.driver_bytes).text,
                       format_bytes((double)worker->untraced_bytes).text);
}

char *describe_happening(const struct event *event)
{
    static const char *const TRACING[TRACING_STATES] = {
        [TRACING_EXACT] = "is now exact",          [TRACING_SAMPLED] = "is now sampled",
        [TRACING_WINDOW] = "is on for a window",   [TRACING_PAUSED] = "is now paused",
        [TRACING_LIGHT] = "is off, in light mode",
    };
    const struct frame *frame = event->stack ? headline_frame(event->stack) : NULL;
    AUTO_FREE char *place = describe_place(event->place);
    AUTO_FREE char *where = frame ? describe_frame(frame) : must_strdup("(no stack)");
    AUTO_FREE char *status =
        event->status ? must_format(" with status %d", event->status) : must_strdup("");

    if (event->kind == EVENT_TRACING_CHANGED)
        return must_format("heap tracing %s", TRACING[event->status]);
    if (event->kind == EVENT_OOM_KILL)
        return must_format("ended by the OOM killer, after its RSS had reached %s",
                           format_bytes((double)event->bytes).text);
    if (event->kind == EVENT_POOL_FLUSH)
        return must_format("%s released %s in %s buffer%s", place,
                           format_bytes((double)event->bytes).text, format_count(event->count).text,
                           event->count > 1 ? "s" : "");
    return must_format("%s of %s failed%s (x%s) in %s", format_bytes((double)event->bytes).text,
                       place, status, format_count(event->count).text, where);
}

char *describe_event(const struct event *event)
{
    AUTO_FREE char *what = describe_happening(event);

    return must_format("at %s, %d: %s", format_duration(event->time).text, event->pid, what);
}

static void add_line(line_list *lines, char *line)
{
    if (line)
        vec_push(lines, line);
}

line_list describe_memory(const struct snapshot *snapshot, const struct worker_picture *worker)
{
    const struct event *failure = NULL;
    line_list lines = {0};

    vec_for_each (event, &snapshot->events) {
        if (event->kind == EVENT_ALLOCATION_FAILED && event->pid == worker->facts.pid)
            failure = event;
    }
    add_line(&lines, failure ? describe_event(failure) : NULL);
    add_line(&lines, describe_gpu(worker));
    vec_for_each (pool, &worker->pools) {
        add_line(&lines, describe_pool(pool));
        add_line(&lines, describe_idle_buffers(pool));
    }
    return lines;
}

void line_list_free(line_list *lines)
{
    vec_for_each (line, lines)
        free(*line);
    vec_free(lines);
}
