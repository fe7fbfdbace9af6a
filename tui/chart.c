#include "tui/chart.h"

#include "user/base/units.h"

#include <sys/param.h>

/* Eighths that stay empty, so that a plot does not run into the line above. */
enum { HEADROOM = 2 };

enum { EIGHTHS = 8, AXIS_WIDTH = 9, LEAST_WIDTH_FOR_AXIS = 30, SPARKLINE_SECONDS = 120 };

static const char *const BLOCKS[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/* A scale spans at least this much, so that jitter does not look like growth. */
static const double LEAST_SPAN_BYTES = 1e6;
static const double LEAST_SPAN_SHARE = 0.02;

struct plot {
    const curve *points;
    double start;
    double step; /* seconds to a column */
    double low;
    double high;
};

int64_t curve_at(const curve *points, double time)
{
    const struct curve_point *before = NULL;

    vec_for_each (point, points) {
        if (point->time >= time) {
            double gain = before ? (double)point->bytes - (double)before->bytes : 0;
            double share_to_come = before ? (point->time - time) / (point->time - before->time) : 0;

            return point->bytes - llround(gain * share_to_come);
        }
        before = point;
    }
    return before ? before->bytes : 0;
}

/* The peak within the column, so that no spike is lost; NAN outside the curve. */
static double sample(const struct plot *plot, int column)
{
    double from = plot->start + column * plot->step;
    double to = from + plot->step;

    if (to < plot->points->items[0].time || from > vec_last(plot->points)->time + 1)
        return NAN;
    int64_t peak = curve_at(plot->points, to);
    vec_for_each (point, plot->points) {
        if (point->time > from && point->time <= to)
            peak = MAX(peak, point->bytes);
    }
    return (double)peak;
}

static struct plot plot_of(const curve *points, double start, double end, int columns)
{
    struct plot plot = {points, start, fmax(end - start, 1e-3) / MAX(columns, 1), INFINITY, 0};

    for (int column = 0; column < columns; column++) {
        plot.low = fmin(plot.low, sample(&plot, column));
        plot.high = fmax(plot.high, sample(&plot, column));
    }
    plot.low = fmin(plot.low, plot.high);
    plot.high = fmax(plot.high, plot.low + fmax(LEAST_SPAN_BYTES, LEAST_SPAN_SHARE * plot.high));
    return plot;
}

static void plot_draw(const struct plot *plot, struct area area, enum style style)
{
    for (int column = 0; area.width > 0; column++) {
        struct area bar = area_take_left(&area, 1);
        double share = (sample(plot, column) - plot->low) / (plot->high - plot->low);
        long eighths = isnan(share) ? 0 : 1 + lround(share * (bar.height * EIGHTHS - HEADROOM - 1));

        for (; eighths > 0; eighths -= EIGHTHS)
            area_fill(area_take_bottom(&bar, 1), style, BLOCKS[MIN(eighths, EIGHTHS)]);
    }
}

void sparkline_draw(struct area line, const curve *points, double end, enum style style)
{
    if (points->count == 0)
        return;
    struct plot plot = plot_of(points, fmax(end - SPARKLINE_SECONDS, 0), end, line.width);

    plot_draw(&plot, line, style);
}

static void draw_size_axis(const struct plot *plot, struct area axis)
{
    struct area top = area_line(axis, 0);
    struct area bottom = area_line(axis, axis.height > 1 ? axis.height - 1 : -1);

    area_fill(area_take_right(&axis, 1), STYLE_QUIET, "│");
    put_format(&top, STYLE_QUIET, "%7s ┤", format_bytes(plot->high).text);
    put_format(&bottom, STYLE_QUIET, "%7s ┤", format_bytes(plot->low).text);
}

static void draw_times(const struct plot *plot, struct area line, double end)
{
    put_format(&line, STYLE_QUIET, " %s ", format_duration(plot->start).text);
    put_right(&line, STYLE_QUIET, format_duration(end).text);
    put_right(&line, STYLE_QUIET, " ");
}

static void draw_pointer(const struct plot *plot, struct area area, double time, enum style style)
{
    if (time < plot->start || area.width == 0)
        return;
    area_take_left(&area, (int)fmin((time - plot->start) / plot->step, area.width - 1));
    struct area column = area_take_left(&area, 1);

    area_fill(area_take_bottom(&column, 1), style, "▲");
    area_restyle(column, style);
    while (column.height > 0 && canvas_cell(area.canvas, column.left, column.top)->character == ' ')
        area_fill(area_take_top(&column, 1), style, "│");
}

void chart_draw(struct view *view, struct area area, const curve *points)
{
    if (points->count == 0 || area.height < 2)
        return;
    struct area axis = area_take_left(&area, area.width >= LEAST_WIDTH_FOR_AXIS ? AXIS_WIDTH : 0);
    struct area field = area;
    double end = view->shown->snapshot->duration;
    struct plot plot = plot_of(points, points->items[0].time, end, area.width);
    struct area time_axis = area_take_bottom(&field, 1);
    struct area corner = area_take_bottom(&axis, 1);

    area_fill(time_axis, STYLE_QUIET, "─");
    put_right(&corner, STYLE_QUIET, "└");
    draw_size_axis(&plot, axis);
    plot_draw(&plot, field, STYLE_CHART);
    if (view->mark)
        draw_pointer(&plot, area, view->mark->snapshot->duration, STYLE_NOTABLE);
    if (view->has_cursor)
        draw_pointer(&plot, area, view->cursor, STYLE_CAUTION);
    draw_times(&plot, time_axis, end);
    for (int column = 0; area.width > 0; column++)
        view_add_hotspot(view, (struct hotspot){area_take_left(&area, 1), CLICK_TIME,
                                                plot.start + (column + 0.5) * plot.step});
}

void bar_put(struct area *line, enum style style, const char *character, double share, int width)
{
    int columns = share > 0 ? (int)fmax(round(fmin(share, 1) * width), 1) : 0;

    area_fill(area_take_left(line, columns), style, character);
}
