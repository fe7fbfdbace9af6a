#include "tui/meter.h"

#include "tui/chart.h"
#include "tui/wording.h"

enum { LEAST_BAR = 8, URGENT_SECONDS = 3600 };

static const double NEARLY_FULL = 0.9;

/* The job's own part stands out from what else is under the same limit. */
static void draw_bar(struct area line, struct meter meter)
{
    double used = (double)meter.limit.used_bytes / (double)meter.limit.bytes;
    double own = meter.limit.kind == LIMIT_DEVICE
                     ? used
                     : fmin((double)meter.bytes / (double)meter.limit.bytes, used);

    put(&line, STYLE_STRONG, " [");
    put_right(&line, STYLE_STRONG, "]");
    struct area others = line;
    bar_put(&others, STYLE_QUIET, "|", used, line.width);
    bar_put(&line, used >= NEARLY_FULL ? STYLE_BAD : STYLE_GOOD, "|", own, line.width);
}

static void draw_limit(struct area line, struct meter meter)
{
    AUTO_FREE char *text = must_format(" %s %s of %s", limit_kind_name(meter.limit.kind),
                                       format_bytes((double)meter.limit.used_bytes).text,
                                       format_bytes((double)meter.limit.bytes).text);

    if (canvas_measure(line.canvas, text) > line.width)
        return;
    put_right(&line, STYLE_PLAIN, text);
    if (line.width >= LEAST_BAR)
        draw_bar(line, meter);
}

void meter_draw(const struct view *view, struct area line, struct meter meter)
{
    enum { WIDTH_FOR_RATE = 12, WIDTH_FOR_LABEL = 60 };

    if (line.width >= WIDTH_FOR_LABEL)
        put_format(&line, STYLE_ACCENT, "%s ", view->has_cursor ? "Memory" : meter.label);
    if (view->has_cursor) {
        put(&line, STYLE_STRONG, format_bytes((double)curve_at(meter.history, view->cursor)).text);
        put_format(&line, STYLE_CAUTION, " at %s", format_duration(view->cursor).text);
        return;
    }
    put(&line, STYLE_STRONG, format_bytes((double)meter.bytes).text);
    if (isfinite(meter.seconds_left)) {
        put_right(&line, meter.seconds_left < URGENT_SECONDS ? STYLE_BAD : STYLE_STRONG,
                  word_time_left(meter.seconds_left).text);
        area_take_right(&line, 2);
    }
    if (meter.bytes_per_second != 0 && line.width >= WIDTH_FOR_RATE)
        put_format(&line, style_of_rate(meter.bytes_per_second), " %s",
                   format_rate((double)meter.bytes_per_second).text);
    if (meter.limit.kind != LIMIT_UNKNOWN && meter.limit.bytes > 0)
        draw_limit(line, meter);
}
