#include "tui/histogram.h"

#include "tui/chart.h"
#include "tui/panels.h"

#include <stdio.h>
#include <sys/param.h>

struct bin {
    struct amount amount;
    size_t last_class;
};

static struct short_text size_label(size_t size_class)
{
    struct short_text label;

    snprintf(label.text, sizeof(label.text), "to %.16s",
             format_bytes((double)pool_size_class_limit(size_class)).text);
    return label;
}

static struct short_text age_label(size_t age_class)
{
    bool is_last = age_class == POOL_AGE_CLASSES - 1;
    struct short_text label;

    snprintf(label.text, sizeof(label.text), "%s %.16s", is_last ? "past" : "to",
             format_duration(pool_age_class_limit(age_class - is_last)).text);
    return label;
}

/* Drops the empty classes, and then merges the smallest into its upper neighbour until they fit. */
static size_t make_bins(struct bin *bins, const struct amount *classes, size_t class_count,
                        size_t room)
{
    size_t count = 0;

    for (size_t i = 0; i < class_count; i++) {
        if (classes[i].count > 0)
            bins[count++] = (struct bin){classes[i], i};
    }
    for (; count > MAX(room, 1); count--) {
        size_t smallest = 0;

        for (size_t i = 1; i + 1 < count; i++)
            smallest = bins[i].amount.bytes < bins[smallest].amount.bytes ? i : smallest;
        bins[smallest + 1].amount.bytes += bins[smallest].amount.bytes;
        bins[smallest + 1].amount.count += bins[smallest].amount.count;
        for (size_t i = smallest; i + 1 < count; i++)
            bins[i] = bins[i + 1];
    }
    return count;
}

static void draw(struct area area, const struct amount *classes, size_t class_count,
                 struct short_text (*label)(size_t))
{
    struct bin bins[POOL_SIZE_CLASSES];
    size_t count = make_bins(bins, classes, class_count, (size_t)area.height);
    int64_t most = 1;

    for (size_t i = 0; i < count; i++)
        most = MAX(most, bins[i].amount.bytes);
    for (size_t i = 0; i < count; i++) {
        struct area line = area_take_top(&area, 1);

        put_format(&line, STYLE_PLAIN, "%11s %8s ", label(bins[i].last_class).text,
                   format_bytes((double)bins[i].amount.bytes).text);
        put_format(&line, STYLE_QUIET, "%7sx ", format_count((uint64_t)bins[i].amount.count).text);
        bar_put(&line, STYLE_CHART, "■", (double)bins[i].amount.bytes / (double)most,
                line.width - 1);
    }
    if (count == 0)
        put(&area, STYLE_QUIET, " None.");
}

void histograms_of_pool(struct area area, const struct pool_reading *pool)
{
    enum { WIDTH_FOR_BOTH = 76 };

    if (area.width >= WIDTH_FOR_BOTH) {
        struct area right = area_take_right(&area, area.width / 2);

        panel_title(&right, "By time idle");
        draw(right, pool->idle_by_age, POOL_AGE_CLASSES, age_label);
    }
    panel_title(&area, "The pool's idle buffers by size");
    draw(area, pool->idle_by_size, POOL_SIZE_CLASSES, size_label);
}
