#include "tui/worker_rows.h"

#include "tui/chart.h"
#include "tui/match.h"
#include "user/model/growth.h"

#include <string.h>
#include <sys/param.h>

static const double RATE_SECONDS = 10;

static bool is_there(const struct view *view, const struct worker_picture *worker)
{
    if (!view->has_cursor)
        return true;
    double start = worker->history.count > 0 ? worker->history.items[0].time : worker->time;
    return view->cursor >= fmin(start, worker->facts.since) &&
           (is_running(worker) || view->cursor <= worker->time);
}

static void rewind_row(struct row *row, const curve *points, double time)
{
    double span = points->count > 0 ? fmin(time - points->items[0].time, RATE_SECONDS) : 0;

    row->bytes = curve_at(points, time);
    row->growth = row->bytes - curve_at(points, time - GROWTH_WINDOW_SECONDS);
    row->rate = span > 0 ? llround((double)(row->bytes - curve_at(points, time - span)) / span) : 0;
}

static const struct worker_picture *at_mark(const struct view *view,
                                            const struct worker_picture *worker)
{
    return digest_worker(view->mark, worker->facts.id);
}

/* False if nothing has changed. */
static bool subtract_mark(const struct view *view, struct row *row)
{
    const struct worker_picture *now = row->worker;
    const struct worker_picture *then = at_mark(view, now);

    row->bytes -= then ? then->memory_bytes : 0;
    row->count -= then ? then->cuda_bytes : 0;
    row->growth = MAX(row->bytes, row->count != 0 ? row->count : row->bytes);
    return row->bytes != 0 || row->count != 0 || !then || then->heap_bytes != now->heap_bytes ||
           is_running(then) != is_running(now);
}

/* Its `count` is its CUDA memory. */
void add_worker_row(struct view *view, const struct worker_picture *worker)
{
    struct row row = {
        .id = row_id(ROW_WORKER, worker->facts.id),
        .kind = ROW_WORKER,
        .growth = worker->growth_bytes,
        .rate = worker->memory_bytes_per_second,
        .bytes = worker->memory_bytes,
        .count = worker->cuda_bytes,
        .worker = worker,
    };

    if (view->has_cursor)
        rewind_row(&row, &worker->history, view->cursor);
    else if (view->mark && !subtract_mark(view, &row))
        return;
    if (is_there(view, worker))
        vec_push(&view->rows, row);
}

static bool subtract_pool_mark(const struct view *view, struct row *row)
{
    const struct worker_picture *then = at_mark(view, row->worker);
    const struct pool_reading *pool = &row->worker->pools.items[row->pool];

    for (size_t i = 0; then && i < then->pools.count; i++) {
        const struct pool_reading *old = &then->pools.items[i];

        if (old->device == pool->device && strcmp(old->name, pool->name) == 0) {
            row->bytes -= old->held_bytes;
            row->count -= old->in_use.bytes;
        }
    }
    row->growth = row->bytes;
    return row->bytes != 0 || row->count != 0;
}

/* Their `bytes` are those held, and their `count` is the bytes in use. */
void add_pool_rows(struct view *view, const struct worker_picture *worker)
{
    for (size_t i = 0; i < worker->pools.count && is_there(view, worker); i++) {
        const struct pool_reading *pool = &worker->pools.items[i];
        const struct pool_trend *trend = &worker->pool_trends.items[i];
        uint64_t id = row_id(row_id(ROW_POOL, worker->facts.id), (uint32_t)pool->device);
        struct row row = {.id = row_id(id, hash_bytes(pool->name, strlen(pool->name))),
                          .kind = ROW_POOL,
                          .estimated = pool->estimated_bytes > 0,
                          .worker = worker,
                          .pool = i};

        rewind_row(&row, &trend->held, view->has_cursor ? view->cursor : worker->time);
        row.count = curve_at(&trend->in_use, view_time(view));
        if (!view->has_cursor) {
            row.rate = trend->held_bytes_per_second;
            row.bytes = pool->held_bytes;
            row.count = pool->in_use.bytes;
        }
        if (view->has_cursor || !view->mark || subtract_pool_mark(view, &row))
            vec_push(&view->rows, row);
    }
}

bool worker_is_bygone(const struct view *view, const struct worker_picture *worker)
{
    if (worker->facts.exit.reason != EXITED || view->has_cursor)
        return false;
    return view->shown->running > 0 || worker->time < view_time(view) - GROWTH_WINDOW_SECONDS;
}

static void add_group(struct view *view, const struct page *page, bool with_pools, bool bygone)
{
    size_t first = view->rows.count;

    vec_for_each (worker, &view->shown->workers) {
        if (worker_is_bygone(view, worker->picture) != bygone)
            continue;
        add_worker_row(view, worker->picture);
        if (with_pools)
            add_pool_rows(view, worker->picture);
    }
    filter_rows(view, first, page->filter);
    rows_sort(&view->rows, &view->spare_rows, first, page->order);
}

void add_ranked_rows(struct view *view, const struct page *page, bool with_pools)
{
    add_group(view, page, with_pools, false);
    add_group(view, page, with_pools, true);
}
