#include "tui/flame.h"

#include "tui/match.h"
#include "tui/prefetch.h"
#include "tui/stack_rows.h"

#include <string.h>
#include <sys/param.h>

enum { WINDOW = 6 };

/* A stack. It carries a few of its functions with it, since fetching them misses the cache. */
struct strand {
    const uint32_t *functions;
    int64_t weight;
    uint32_t row; /* among the builder's stacks */
    int length;
    int window_level;
    bool estimated;
    uint32_t window[WINDOW];
};

/* Strands that begin alike. */
struct bundle {
    uint32_t function; /* at the level where they part from the others */
    int64_t weight;
    size_t count;
    bool estimated;
    uint32_t heaviest_row;
    int64_t heaviest_weight;
    struct strand *strands;
    struct strand *spare; /* as much room again, which its parts move into */
};

typedef VEC(struct bundle) bundle_list;

struct builder {
    row_list *boxes;
    const row_list *stacks;
    double columns_per_unit;
    uint32_t *bundle_of; /* by function; it counts only if that bundle points back */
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

static bool is_in_window(const struct strand *strand, int level)
{
    return level >= strand->window_level && level < strand->window_level + WINDOW;
}

static uint32_t function_at(struct strand *strand, int level)
{
    if (!is_in_window(strand, level)) {
        strand->window_level = level;
        for (int i = 0; i < WINDOW && level + i < strand->length; i++)
            strand->window[i] = strand->functions[level + i];
    }
    return strand->window[level - strand->window_level];
}

static void look_ahead(const struct strand *strand, const struct strand *end, int level)
{
    if (end - strand > LOOK_AHEAD && !is_in_window(&strand[LOOK_AHEAD], level))
        prefetch(strand[LOOK_AHEAD].functions + level, CACHE_LINE_BYTES);
}

static bool is_in_zoom(const struct zoom *zoom, const struct strand *strand)
{
    size_t length = zoom->functions.count;

    return length == 0 ||
           (length <= (size_t)strand->length &&
            memcmp(strand->functions, zoom->functions.items, length * sizeof(uint32_t)) == 0);
}

static struct bundle gather(const struct view *view, const row_list *stacks, enum order order,
                            struct strand *room)
{
    struct bundle all = {.strands = room, .spare = room + stacks->count};

    for (uint32_t i = 0; i < stacks->count; i++) {
        const struct row *row = &stacks->items[i];
        const struct call_path *path = row->stack.path;
        struct strand strand = {
            .functions = functions_of(view, path),
            .weight = weight_of(row, order),
            .row = i,
            .length = (int)(view->shows_plumbing ? path->length : path->folded_length),
            .window_level = -WINDOW,
            .estimated = row->estimated,
        };

        matcher_look_ahead(stacks, i);
        if (strand.weight > 0 && is_in_zoom(&view->zoom, &strand)) {
            function_at(&strand, 0);
            all.strands[all.count++] = strand;
            all.weight += strand.weight;
        }
    }
    return all;
}

static struct bundle *bundle_for(struct builder *builder, bundle_list *parts, uint32_t function)
{
    uint32_t *index = &builder->bundle_of[function];

    if (*index >= parts->count || parts->items[*index].function != function) {
        *index = (uint32_t)parts->count;
        vec_push(parts, (struct bundle){.function = function});
    }
    return &parts->items[*index];
}

static void count_in(struct bundle *bundle, const struct strand *strand)
{
    bundle->count++;
    bundle->weight += strand->weight;
    bundle->estimated |= strand->estimated;
    if (strand->weight > bundle->heaviest_weight) {
        bundle->heaviest_weight = strand->weight;
        bundle->heaviest_row = strand->row;
    }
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
    struct strand *end = whole->strands + whole->count;
    bundle_list parts = {0};
    bundle_list wide = {0};
    size_t used = 0;

    for (struct strand *strand = whole->strands; strand < end; strand++) {
        look_ahead(strand, end, level);
        if (strand->length > level)
            count_in(bundle_for(builder, &parts, function_at(strand, level)), strand);
    }
    if (parts.count == 1 && parts.items->count == whole->count) {
        parts.items->strands = whole->strands;
        parts.items->spare = whole->spare;
        return parts;
    }
    vec_for_each (part, &parts) {
        if ((double)part->weight * builder->columns_per_unit < 1)
            continue;
        part->strands = whole->spare + used;
        part->spare = whole->strands + used;
        used += part->count;
        vec_push(&wide, *part);
        part->count = 0;
    }
    for (struct strand *strand = whole->strands; strand < end && used > 0; strand++) {
        struct bundle *part =
            strand->length > level ? bundle_for(builder, &parts, function_at(strand, level)) : NULL;
        if (part && part->strands)
            part->strands[part->count++] = *strand;
    }
    vec_free(&parts);
    vec_sort(&wide, compare_bundles);
    return wide;
}

/* The first level after `level` at which its strands differ, found in one pass however deep. */
static int parting_level(const struct bundle *bundle, int level)
{
    struct strand *end = bundle->strands + bundle->count;
    const uint32_t *first = bundle->strands->functions;
    int parting = bundle->strands->length;

    for (struct strand *strand = bundle->strands; strand < end && parting > level + 1; strand++) {
        int same = level + 1;

        if (end - strand > LOOK_AHEAD)
            prefetch(strand[LOOK_AHEAD].functions + level,
                     (size_t)(parting - level + WINDOW) * sizeof(*first));
        parting = MIN(parting, strand->length);
        while (same < parting && strand->functions[same] == first[same])
            same++;
        parting = same;
        function_at(strand, parting); /* for the split to come, while it is in the cache */
    }
    return parting;
}

static void add_boxes(struct builder *builder, const struct bundle *bundle, struct row box,
                      int end_level)
{
    box.estimated = bundle->estimated;
    box.bytes = bundle->weight;
    box.count = (int64_t)bundle->count;
    box.box.path = builder->stacks->items[bundle->heaviest_row].stack.path;
    box.box.site = builder->stacks->items[bundle->heaviest_row].stack.site;
    for (; box.box.level < end_level; box.box.level++) {
        box.id = row_id(box.box.parent < 0 ? ROW_BOX : builder->boxes->items[box.box.parent].id,
                        bundle->strands->functions[box.box.level]);
        vec_push(builder->boxes, box);
        box.box.parent = (int)builder->boxes->count - 1;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than a stack has frames */
static void add_children(struct builder *builder, const struct bundle *whole, int level,
                         double left)
{
    struct row box = {.kind = ROW_BOX,
                      .box = {.parent = (int)builder->boxes->count - 1, .level = level}};
    bundle_list parts = split(builder, whole, level);

    vec_for_each (part, &parts) {
        double right = left + (double)part->weight * builder->columns_per_unit;
        int parting = parting_level(part, level);

        box.box.left = (int)lround(left);
        box.box.width = (int)lround(right) - box.box.left;
        add_boxes(builder, part, box, parting);
        add_children(builder, part, parting, left);
        left = right;
    }
    vec_free(&parts);
}

/* The roots say little, and in a deep graph they would leave the culprit out of sight. */
static size_t tip_of_heaviest_path(const row_list *boxes)
{
    size_t tip = 0;

    while (tip + 1 < boxes->count && boxes->items[tip + 1].box.parent == (int)tip &&
           boxes->items[tip + 1].bytes >= boxes->items[tip].bytes / 2)
        tip++;
    return tip;
}

void flame_list(struct view *view, const struct page *page)
{
    list_stacks(view, page);
    row_list stacks = view->rows;
    AUTO_FREE struct strand *room = must_realloc(NULL, 2 * stacks.count, sizeof(*room));
    AUTO_FREE uint32_t *bundle_of =
        must_calloc(view->index.functions.list.count, sizeof(*bundle_of));
    struct bundle all = gather(view, &stacks, page->order, room);
    struct builder builder = {&view->rows, &stacks, view->width / (double)MAX(all.weight, 1),
                              bundle_of};

    view->rows = view->spare_rows;
    view->rows.count = 0;
    add_children(&builder, &all, 0, 0);
    view->spare_rows = stacks;
    view->default_row = tip_of_heaviest_path(&view->rows);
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
