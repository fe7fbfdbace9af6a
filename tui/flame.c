#include "tui/flame.h"

#include "tui/stack_rows.h"

#include <string.h>
#include <sys/param.h>

struct strand {
    const uint32_t *functions;
    int length;
    bool estimated;
    int64_t weight;
    const struct call_path *path;
    const struct site *site;
};

/* Strands that begin alike. */
struct bundle {
    uint32_t function; /* at the level where they part from the others */
    int64_t weight;
    size_t count;
    struct strand *strands;
};

typedef VEC(struct bundle) bundle_list;

struct builder {
    row_list *boxes;
    double columns_per_unit;
    size_t *bundle_of; /* by function; it counts only if that bundle points back */
};

static const uint32_t *functions_of(const struct view *view, const struct call_path *path)
{
    return path->functions + (view->shows_plumbing ? 0 : path->length);
}

uint32_t flame_function(const struct view *view, const struct row *box)
{
    return functions_of(view, box->box.path)[box->box.level];
}

/* What is mapped but untouched costs nothing. */
static int64_t weight_of(const struct row *row, enum order order)
{
    if (order == ORDER_SIZE)
        return row->stack.site->place.domain == DOMAIN_MMAP ? row->stack.resident_bytes
                                                            : row->bytes;
    return order == ORDER_COUNT ? row->count : row->growth;
}

static struct bundle gather(struct view *view, const struct page *page)
{
    const struct zoom *zoom = &view->zoom;

    list_stacks(view, page);
    struct bundle all = {.strands = must_calloc(view->rows.count, sizeof(struct strand))};
    vec_for_each (row, &view->rows) {
        const struct call_path *path = row->stack.path;
        size_t length = view->shows_plumbing ? path->length : path->folded_length;
        struct strand strand = {functions_of(view, path),    (int)length, row->estimated,
                                weight_of(row, page->order), path,        row->stack.site};

        if (strand.weight <= 0 || length < zoom->functions.count ||
            (zoom->depth > 0 && memcmp(strand.functions, zoom->functions.items,
                                       zoom->functions.count * sizeof(uint32_t)) != 0))
            continue;
        all.strands[all.count++] = strand;
        all.weight += strand.weight;
    }
    rows_clear(&view->rows);
    return all;
}

static struct bundle *bundle_for(struct builder *builder, bundle_list *parts, uint32_t function)
{
    size_t *index = &builder->bundle_of[function];

    if (*index >= parts->count || parts->items[*index].function != function) {
        *index = parts->count;
        vec_push(parts, (struct bundle){.function = function});
    }
    return &parts->items[*index];
}

static int compare_bundles(const void *left, const void *right)
{
    const struct bundle *a = left;
    const struct bundle *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->function, b->function);
}

/* Returns the parts that are wide enough to be seen, the widest first. */
static bundle_list split(struct builder *builder, const struct bundle *whole, int level)
{
    const struct strand *end = whole->strands + whole->count;
    bundle_list parts = {0};
    bundle_list wide = {0};

    for (const struct strand *strand = whole->strands; strand < end; strand++) {
        if (strand->length > level) {
            struct bundle *part = bundle_for(builder, &parts, strand->functions[level]);
            part->weight += strand->weight;
            part->count++;
        }
    }
    vec_for_each (part, &parts) {
        if ((double)part->weight * builder->columns_per_unit < 1)
            continue;
        part->strands = must_realloc(NULL, part->count, sizeof(struct strand));
        vec_push(&wide, *part);
        part->count = 0;
    }
    for (const struct strand *strand = whole->strands; strand < end; strand++) {
        struct bundle *part =
            strand->length > level ? bundle_for(builder, &parts, strand->functions[level]) : NULL;
        if (part && part->strands)
            part->strands[part->count++] = *strand;
    }
    vec_free(&parts);
    vec_sort(&wide, compare_bundles);
    return wide;
}

/* Adds a box for each level that all the strands share, in one pass however many that is. */
static int add_boxes(struct builder *builder, const struct bundle *bundle, int level, int parent,
                     double left)
{
    const struct strand *heaviest = &bundle->strands[0];
    int shared = heaviest->length;
    bool estimated = false;

    for (const struct strand *next = bundle->strands; next < bundle->strands + bundle->count;
         next++) {
        int same = level + 1;

        shared = MIN(shared, next->length);
        while (same < shared && next->functions[same] == heaviest->functions[same])
            same++;
        shared = same;
        estimated |= next->estimated;
        heaviest = next->weight > heaviest->weight ? next : heaviest;
    }
    int start = (int)lround(left);
    int end = (int)lround(left + (double)bundle->weight * builder->columns_per_unit);
    for (; level < shared; level++, parent = (int)builder->boxes->count - 1) {
        uint64_t parent_id = parent < 0 ? ROW_BOX : builder->boxes->items[parent].id;

        vec_push(builder->boxes, (struct row){.id = row_id(parent_id, heaviest->functions[level]),
                                              .kind = ROW_BOX,
                                              .estimated = estimated,
                                              .bytes = bundle->weight,
                                              .count = (int64_t)bundle->count,
                                              .box = {heaviest->path, heaviest->site, parent, level,
                                                      start, end - start}});
    }
    return shared;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than a stack has frames */
static void add_children(struct builder *builder, struct bundle whole, int level, double left)
{
    int parent = (int)builder->boxes->count - 1;
    bundle_list parts = split(builder, &whole, level);

    free(whole.strands);
    vec_for_each (part, &parts) {
        add_children(builder, *part, add_boxes(builder, part, level, parent, left), left);
        left += (double)part->weight * builder->columns_per_unit;
    }
    vec_free(&parts);
}

void flame_list(struct view *view, const struct page *page)
{
    struct bundle all = gather(view, page);
    AUTO_FREE size_t *bundle_of = must_calloc(view->index.functions.list.count, sizeof(size_t));
    struct builder builder = {&view->rows, view->width / (double)MAX(all.weight, 1), bundle_of};

    add_children(&builder, all, 0, 0);
}

void flame_climb(struct view *view, int direction)
{
    const struct row *box = view_selected(view);
    long index = (long)view_page(view)->selection.index;

    if (box && direction < 0 && box->box.parent >= 0)
        view_select(view, box->box.parent);
    else if (box && direction > 0 && box < vec_last(&view->rows) && box[1].box.parent == index)
        view_select(view, index + 1);
}

void flame_step_aside(struct view *view, int direction)
{
    const struct row *box = view_selected(view);
    long index = (long)view_page(view)->selection.index + direction;

    for (; box && index >= 0 && index < (long)view->rows.count; index += direction) {
        if (view->rows.items[index].box.level == box->box.level) {
            view_select(view, index);
            return;
        }
    }
}

bool flame_zoom_in(struct view *view)
{
    const struct row *box = view_selected(view);
    struct zoom *zoom = &view->zoom;

    if ((size_t)box->box.level + 1 == zoom->functions.count || zoom->depth == DEEPEST_ZOOM)
        return false;
    if ((size_t)box->box.level < zoom->functions.count) {
        while (zoom->functions.count > (size_t)box->box.level)
            flame_zoom_out(view);
    }
    zoom->earlier_lengths[zoom->depth++] = zoom->functions.count;
    for (size_t level = zoom->functions.count; level <= (size_t)box->box.level; level++)
        vec_push(&zoom->functions, functions_of(view, box->box.path)[level]);
    view->rows_are_stale = true;
    return true;
}

void flame_zoom_out(struct view *view)
{
    view->zoom.functions.count = view->zoom.earlier_lengths[--view->zoom.depth];
    view->rows_are_stale = true;
}

void flame_reset_zoom(struct view *view)
{
    while (view->zoom.depth > 0)
        flame_zoom_out(view);
}
