#include "user/model/curve_sum.h"

#include <stdbool.h>
#include <sys/param.h>

static int compare_times(const void *left, const void *right)
{
    return COMPARE(((const struct curve_point *)left)->time,
                   ((const struct curve_point *)right)->time);
}

/* An even choice among the parts' own times, so that the sum is dense where they are. */
static curve choose_times(const curve *parts, size_t count)
{
    curve all = {0};
    curve chosen = {0};

    for (size_t i = 0; i < count; i++) {
        vec_for_each (point, &parts[i])
            vec_push(&all, (struct curve_point){.time = point->time});
    }
    vec_sort(&all, compare_times);
    size_t stride = howmany(all.count, MOST_CURVE_POINTS);
    for (size_t i = 0; i < all.count; i++) {
        bool is_new = chosen.count == 0 || vec_last(&chosen)->time < all.items[i].time;

        if (is_new && (all.count - 1 - i) % stride == 0)
            vec_push(&chosen, all.items[i]);
    }
    vec_free(&all);
    return chosen;
}

/* A point is the peak since the one before, so the first at or after a time speaks for it. */
static void add_part(curve *sum, const curve *part)
{
    size_t next = 0;

    vec_for_each (point, sum) {
        if (next == part->count || point->time < part->items[0].time)
            continue;
        int64_t peak = part->items[next].bytes;
        while (next < part->count && part->items[next].time < point->time) {
            next++;
            peak = next < part->count ? MAX(peak, part->items[next].bytes) : peak;
        }
        point->bytes += peak;
        next += next < part->count && part->items[next].time == point->time;
    }
}

curve curve_sum(const curve *parts, size_t count)
{
    curve sum = choose_times(parts, count);

    for (size_t i = 0; i < count; i++)
        add_part(&sum, &parts[i]);
    return sum;
}
