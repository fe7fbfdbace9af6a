#include "tui/stack_rows.h"

#include "tui/match.h"
#include "user/model/describe.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define BIT(domain) (1U << (domain))

static const struct {
    const char *name;
    unsigned domains;
} CHOICES[DOMAIN_CHOICES] = {
    {"all domains", BIT(DOMAINS) - 1},
    {"heap", BIT(DOMAIN_HEAP)},
    {"mmap", BIT(DOMAIN_MMAP) | BIT(DOMAIN_MMAP_SHARED)},
    {"CUDA", BIT(DOMAIN_CUDA_DEVICE) | BIT(DOMAIN_CUDA_MANAGED) | BIT(DOMAIN_CUDA_PINNED)},
    {"pools in use", BIT(DOMAIN_POOL)},
    {"pool growth", BIT(DOMAIN_POOL_MISS)},
    {"pages", BIT(DOMAIN_PAGES) | BIT(DOMAIN_PAGES_HEAP) | BIT(DOMAIN_PAGES_COPIED)},
};

/* Pages and pools are other views of these same bytes, so a flame graph must not add them in. */
static const unsigned ADDITIVE_DOMAINS = BIT(DOMAIN_PAGES) - 1;

const char *domain_choice_name(size_t choice)
{
    return CHOICES[choice].name;
}

bool page_covers_worker(const struct view *view, const struct page *page,
                        const struct worker_picture *worker)
{
    if (page->worker_id != ALL_WORKERS)
        return worker->facts.id == page->worker_id;
    return is_running(worker) || view->shown->running == 0;
}

static bool covers_place(const struct page *page, struct site_place place)
{
    unsigned domains = CHOICES[page->domains].domains;

    if (page->kind == PAGE_FLAME && page->domains == 0)
        domains = ADDITIVE_DOMAINS;
    if (page->kind == PAGE_POOL && (!place.pool || place.device != page->place.device ||
                                    strcmp(place.pool, page->place.pool) != 0))
        return false;
    return domains & BIT(place.domain);
}

struct tally {
    row_list *rows;
    uint32_t *numbers; /* of rows, from 1, by the slot of their path */
};

static struct row *row_of_site(struct tally tally, const struct digested_worker *worker,
                               size_t index)
{
    const struct digested_site *digested = &worker->sites.items[index];

    if (tally.numbers[digested->slot] == 0) {
        vec_push(tally.rows,
                 (struct row){
                     .id = digested->id,
                     .kind = ROW_STACK,
                     .is_gone = true,
                     .worker = worker->picture,
                     .stack = {digested->path, &worker->picture->sites.items[index],
                               .window_time = worker->picture->facts.tracing.window_time},
                 });
        tally.numbers[digested->slot] = (uint32_t)tally.rows->count;
    }
    return &tally.rows->items[tally.numbers[digested->slot] - 1];
}

static void add_site(struct row *row, const struct site *site, const struct worker_picture *worker,
                     int sign)
{
    row->bytes += sign * site->live_bytes;
    row->count += sign * site->live_count;
    row->stack.resident_bytes += sign * site->resident_bytes;
    row->estimated |= site->estimated;
    if (row->worker && row->worker->facts.id != worker->facts.id)
        row->worker = NULL;
    if (sign < 0)
        return;
    row->is_gone = false;
    row->rate += site->bytes_per_second;
    row->growth = MAX(row->rate, 0);
    row->stack.window_time = MIN(row->stack.window_time, worker->facts.tracing.window_time);
}

static void add_sites(struct tally tally, const struct view *view, const struct page *page,
                      const struct digest *digest, int sign)
{
    vec_for_each (worker, &digest->workers) {
        if (!page_covers_worker(view, page, worker->picture))
            continue;
        for (size_t i = 0; i < worker->sites.count; i++) {
            const struct site *site = &worker->picture->sites.items[i];

            if (covers_place(page, site->place))
                add_site(row_of_site(tally, worker, i), site, worker->picture, sign);
        }
    }
}

static void keep_changed(row_list *rows)
{
    size_t kept = 0;

    vec_for_each (row, rows) {
        bool is_mapping = row->stack.site->place.domain == DOMAIN_MMAP;

        row->growth = is_mapping ? row->stack.resident_bytes : row->bytes;
        if (row->bytes != 0 || row->count != 0 || row->growth != 0)
            rows->items[kept++] = *row;
    }
    rows->count = kept;
}

void list_stacks(struct view *view, const struct page *page)
{
    AUTO_FREE uint32_t *numbers = must_calloc(view->index.slots, sizeof(*numbers));
    struct tally tally = {&view->rows, numbers};

    add_sites(tally, view, page, view->shown, 1);
    if (view->mark) {
        add_sites(tally, view, page, view->mark, -1);
        keep_changed(&view->rows);
    }
    filter_rows(view, 0, page->filter);
}

void list_sorted_stacks(struct view *view, const struct page *page)
{
    list_stacks(view, page);
    rows_sort(&view->rows, &view->spare_rows, 0, page->order);
}

struct short_text word_scope(const struct view *view, const struct page *page)
{
    const struct worker_picture *worker = digest_worker(view->shown, page->worker_id);
    struct short_text scope = {"a forgotten worker"};

    if (worker)
        snprintf(scope.text, sizeof(scope.text), "worker %d%s", worker->facts.pid,
                 is_running(worker) ? "" : " at its exit");
    else if (page->worker_id == ALL_WORKERS)
        snprintf(scope.text, sizeof(scope.text), "%s",
                 view->shown->running > 0 ? "all running workers"
                                          : "all workers, each at its exit");
    return scope;
}

char *word_no_stacks(const struct view *view, const struct page *page)
{
    if (page->filter[0])
        return must_strdup("No stack matches the filter.");
    if (view->mark)
        return must_strdup("No traced stack has changed since the mark.");
    vec_for_each (worker, &view->shown->snapshot->workers) {
        if (!page_covers_worker(view, page, *worker))
            continue;
        bool is_traced = (*worker)->facts.tracing.state <= TRACING_WINDOW;
        if ((*worker)->sites.count == 0 || (!is_traced && page->domains <= 1)) {
            AUTO_FREE char *reason = describe_no_sites(*worker);
            return must_format("Worker %d: %s", (*worker)->facts.pid, reason);
        }
    }
    return must_strdup("No stack was seen to hold memory here. Press d for another domain.");
}
