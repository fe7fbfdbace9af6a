#include "tui/family.h"

#include "user/base/units.h"

#include <string.h>

enum { NOBODY = -1, LONGEST_INDENT = 48 };

struct kin {
    int first_child;
    int next_sibling;
};

/* Takes the view's rows away, for the caller to put back and then free the list. */
static row_list take_rows(struct view *view)
{
    row_list rows = view->rows;

    view->rows = (row_list){0};
    return rows;
}

/* Of those that have had the PID, the last to come under watch before the child; else any. */
static int parent_of(const row_list *rows, const pid_t *pids, size_t child)
{
    const struct worker_facts *facts = &rows->items[child].worker->facts;
    int parent = NOBODY;

    for (size_t i = 0; i < rows->count; i++) {
        if (pids[i] != facts->ppid || i == child ||
            rows->items[i].worker->host != rows->items[child].worker->host)
            continue;
        uint64_t id = rows->items[i].worker->facts.id;
        uint64_t best = parent == NOBODY ? UINT64_MAX : rows->items[parent].worker->facts.id;
        if (best > facts->id || (id < facts->id && id > best))
            parent = (int)i;
    }
    return parent;
}

/* Reused PIDs can make a ring, which is broken where it would close. */
static struct kin *find_kin(const row_list *rows)
{
    int root = (int)rows->count;
    struct kin *kin = must_calloc(rows->count + 1, sizeof(*kin));
    AUTO_FREE pid_t *pids = must_calloc(rows->count, sizeof(*pids));
    AUTO_FREE int *parents = must_calloc(rows->count, sizeof(*parents));

    for (int i = 0; i < root; i++) {
        pids[i] = rows->items[i].worker->facts.pid;
        parents[i] = kin[i].first_child = NOBODY;
    }
    kin[root].first_child = NOBODY;
    for (int i = root; i-- > 0;) {
        int parent = parent_of(rows, pids, (size_t)i);
        int ancestor = parent;

        while (ancestor != NOBODY && ancestor != i)
            ancestor = parents[ancestor];
        parents[i] = ancestor == i ? NOBODY : parent;
        struct kin *elder = &kin[parents[i] == NOBODY ? root : parents[i]];
        kin[i].next_sibling = elder->first_child;
        elder->first_child = i;
    }
    return kin;
}

/* `indent` is NULL for the roots. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are workers */
static void add_branches(struct view *view, const row_list *rows, const struct kin *kin, int first,
                         const char *indent)
{
    for (int i = first; i != NOBODY; i = kin[i].next_sibling) {
        bool is_last = kin[i].next_sibling == NOBODY;
        bool goes_deeper = indent && strlen(indent) < LONGEST_INDENT;
        const char *stem = is_last ? "  " : "│ ";
        AUTO_FREE char *deeper = must_format("%s%s", indent ? indent : "", goes_deeper ? stem : "");

        vec_push(&view->rows, rows->items[i]);
        if (indent)
            vec_last(&view->rows)->text = must_format("%s%s ", indent, is_last ? "└" : "├");
        add_branches(view, rows, kin, kin[i].first_child, deeper);
    }
}

void arrange_as_tree(struct view *view)
{
    row_list rows = take_rows(view);
    AUTO_FREE struct kin *kin = find_kin(&rows);

    add_branches(view, &rows, kin, kin[rows.count].first_child, NULL);
    vec_free(&rows);
}

static bool is_alive(const struct view *view, const struct row *row)
{
    return view->has_cursor || is_running(row->worker);
}

static void add_members(struct view *view, const row_list *workers, uint32_t role, bool alive)
{
    vec_for_each (row, workers) {
        if (row->worker->role == role && is_alive(view, row) == alive) {
            vec_push(&view->rows, *row);
            vec_last(&view->rows)->text = must_strdup(alive ? "  " : "    ");
        }
    }
}

static void add_generations(struct view *view, const row_list *workers, const struct row *heading)
{
    uint64_t id = row_id(ROW_GENERATIONS, heading->role->id);
    bool is_open = view_is_toggled(view, id);
    int64_t growth = heading->role->growth_per_generation;

    vec_push(&view->rows,
             (struct row){.id = id,
                          .kind = ROW_GENERATIONS,
                          .text = must_format("  %s %s exited%s%s%s", is_open ? "▾" : "▸",
                                              format_count((uint64_t)heading->count).text,
                                              growth ? ", " : "",
                                              growth ? format_change((double)growth).text : "",
                                              growth ? " each" : ""),
                          .role = heading->role});
    if (is_open)
        add_members(view, workers, heading->role->id, false);
}

/* Its `count` is of its exited workers. */
static void add_heading(row_list *headings, const struct view *view, const row_list *workers,
                        const struct role *role)
{
    struct row heading = {.id = row_id(ROW_ROLE, role->id), .kind = ROW_ROLE, .role = role};
    size_t members = 0;

    vec_for_each (row, workers) {
        if (row->worker->role != role->id)
            continue;
        members++;
        heading.count += !is_alive(view, row);
        heading.growth += is_alive(view, row) ? row->growth : 0;
        heading.rate += is_alive(view, row) ? row->rate : 0;
        heading.bytes += is_alive(view, row) ? row->bytes : 0;
    }
    if (members > 0)
        vec_push(headings, heading);
}

void arrange_by_role(struct view *view, enum order order)
{
    static const struct role FORGOTTEN = {.name = "(role forgotten)"};
    row_list workers = take_rows(view);
    row_list headings = {0};

    vec_for_each (role, &view->shown->snapshot->roles)
        add_heading(&headings, view, &workers, role);
    add_heading(&headings, view, &workers, &FORGOTTEN);
    rows_sort(&headings, &view->spare_rows, 0, order);
    vec_for_each (heading, &headings) {
        bool is_folded = view_is_toggled(view, heading->id);

        heading->text = must_strdup(is_folded ? "▸ " : "▾ ");
        vec_push(&view->rows, *heading);
        if (!is_folded)
            add_members(view, &workers, heading->role->id, true);
        if (!is_folded && heading->count > 0)
            add_generations(view, &workers, heading);
    }
    vec_free(&headings);
    vec_free(&workers);
}
