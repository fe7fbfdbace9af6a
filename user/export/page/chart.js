// Sizes over time, with the limit and the events drawn on them.
/* global element, svgElement, bytes, duration */
/* exported chart */

const CHART_COLOURS = ['#2f6fde', '#e07b00', '#1a9a6c', '#b650c9', '#8a7a1f', '#0f9bb5'];
const CHART_MARGIN = {
    left: 70,
    right: 34,
    top: 18,
    bottom: 24
};

function ticks(start, end, steps) {
    const step = steps.find(candidate => (end - start) / candidate <= 6) || end;
    const first = Math.ceil(start / step);

    return Array.from({length: Math.floor(end / step) - first + 1}, (_, i) => (first + i) * step);
}

function roundSteps(unit) {
    return Array.from({length: 57}, (_, i) => unit * [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
}

function chartScale(series, events, limit, width, height) {
    const points = series.flatMap(one => one.points);
    const times = [...points.map(point => point[0]), ...events.map(event => event.time)];
    const peak = Math.max(1, ...points.map(point => point[1]));
    const start = Math.floor(times.reduce((a, b) => Math.min(a, b)));
    const end = times.reduce((a, b) => Math.max(a, b), start + 1);
    const {left, right, top, bottom} = CHART_MARGIN;

    // A distant limit would flatten the curve.
    const showsLimit = Boolean(limit) && limit.bytes <= peak * 4;
    const most = Math.max(peak, showsLimit ? limit.bytes : 0) * 1.08;
    return {
        start,
        end,
        most,
        showsLimit,
        x: time => left + (time - start) / (end - start) * (width - left - right),
        y: size => height - bottom - Math.max(size, 0) / most * (height - top - bottom),
    };
}

function levelLine(scale, size, kind) {
    const y = scale.y(size);

    return svgElement(
        'line', {class: kind, x1: scale.x(scale.start), x2: scale.x(scale.end), y1: y, y2: y});
}

function chartAxes(scale) {
    const TIME_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, ...roundSteps(3600)];
    const label = (x, y, anchor, text) => svgElement('text', {x, y, 'text-anchor': anchor}, text);
    const sizes = ticks(0, scale.most, roundSteps(1));

    return [
        ...sizes.map(size => levelLine(scale, size, 'grid')),
        ...sizes.map(size => label(CHART_MARGIN.left - 6, scale.y(size) + 4, 'end', bytes(size))),
        ...ticks(scale.start, scale.end, TIME_STEPS)
            .map(time => label(scale.x(time), scale.y(0) + 17, 'middle', duration(time))),
    ];
}

function limitMarks(scale, limit) {
    const place = {class: 'limit', x: CHART_MARGIN.left + 6, y: scale.y(limit.bytes) - 5};

    return [
        levelLine(scale, limit.bytes, 'limit'),
        svgElement('text', place, `${limit.kind} limit, ${bytes(limit.bytes)}`),
    ];
}

function eventMark(scale, event) {
    const x = scale.x(event.time);
    const top = scale.y(scale.most);

    return svgElement('g', {class: `event ${event.kind}`}, svgElement('title', {}, event.summary),
                      svgElement('line', {x1: x, x2: x, y1: top, y2: scale.y(0)}),
                      svgElement('path', {d: `M${x - 5},${top - 9}h10l-5,9z`}));
}

function curveMarks(scale, one, index) {
    const colour = CHART_COLOURS[index % CHART_COLOURS.length];
    const points = one.points.map(([time, size]) => `${scale.x(time)},${scale.y(size)}`).join(' ');
    const dot = ([time, size]) =>
        svgElement('circle', {cx: scale.x(time), cy: scale.y(size), r: 4, fill: colour},
                   svgElement('title', {}, `${one.name}: ${bytes(size)} at ${duration(time)}`));

    return svgElement('g', {class: 'curve'}, svgElement('polyline', {points, stroke: colour}),
                      one.points.map(dot));
}

function chartLegend(series, events) {
    const curveKey = (one, i) => element(
        'span', {style: `--key: ${CHART_COLOURS[i % CHART_COLOURS.length]}`, title: one.name},
        one.name);
    const kinds = [...new Set(events.map(event => event.kind))];

    return element('figcaption', {}, series.map(curveKey),
                   kinds.map(kind => element('span', {class: `event ${kind}`}, kind)));
}

// Each of `series` has a name and points. Returns null if there is nothing to draw.
function chart(allSeries, {limit, events = [], width = 1100, height = 260}) {
    const series = allSeries.filter(one => one.points.length > 0);
    if (series.length === 0) return null;

    const scale = chartScale(series, events, limit, width, height);
    const picture = svgElement('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img'},
                               chartAxes(scale), scale.showsLimit && limitMarks(scale, limit),
                               events.map(event => eventMark(scale, event)),
                               series.map((one, i) => curveMarks(scale, one, i)));
    return element('figure', {}, picture, chartLegend(series, events));
}
