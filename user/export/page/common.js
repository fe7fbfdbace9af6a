// The report, and helpers for wording and for building elements. Names from the report reach the
// page only as text nodes, never as markup.
/* exported report, element, svgElement, table, bytes, change, rate, duration, frameName,
   framePlace, workerName, placeName, stackOf, isPlumbing */
'use strict';

const report = JSON.parse(document.getElementById('report').textContent);
const stacksById = new Map(report.stacks.map(stack => [stack.id, stack]));
const plumbing = new Set([...document.querySelectorAll('#plumbing li')].map(li => li.textContent));

// Whether it only passes a request on: part of an allocator, an interpreter or a JVM.
function isPlumbing(frame) {
    return plumbing.has([frame.function, frame.module, frame.file].join(' '));
}

function stackOf(holder) {
    return stacksById.get(holder.stack);
}

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name.startsWith('on'))
            node.addEventListener(name.slice(2), value);
        else
            node.setAttribute(name, value);
    }
    for (const child of children.flat().filter(Boolean)) node.append(child);
    return node;
}

function element(tag, attributes, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// A column is [heading, function from an item to its cell, class]. Rows come a page at a time.
function table(columns, items) {
    const PAGE = 20;
    const row = (tag, cellOf) =>
        element('tr', {}, columns.map(c => element(tag, {class: c[2] || ''}, cellOf(c))));
    const body = element('tbody', {});
    const more = element('button', {onclick: () => showUpTo(body.rows.length * 5)});

    function showUpTo(count) {
        for (const item of items.slice(body.rows.length, count))
            body.append(row('td', column => column[1](item)));
        more.textContent = `Show more (${items.length - body.rows.length} left)`;
        more.hidden = body.rows.length === items.length;
    }
    showUpTo(PAGE);
    const head = element('thead', {}, row('th', column => column[0]));
    return element('div', {class: 'table'}, element('table', {}, head, body), more);
}

function bytes(size) {
    const UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB'];
    let unit = 0;

    for (; Math.abs(size) >= 999.5 && unit + 1 < UNITS.length; unit++) size /= 1000;
    return `${size.toFixed(unit > 0 && Math.abs(size) < 99.95 ? 1 : 0)} ${UNITS[unit]}`;
}

function change(size) {
    return size === 0 ? '0' : (size > 0 ? '+' : '') + bytes(size);
}

function rate(size) {
    return size === 0 ? '0' : `${change(size)}/s`;
}

function duration(seconds) {
    const whole = Math.round(seconds);
    const two = number => String(Math.floor(number)).padStart(2, '0');

    if (whole < 60) return `${+ seconds.toFixed(seconds < 10 ? 1 : 0)}s`;
    if (whole < 3600) return `${Math.floor(whole / 60)}m${two(whole % 60)}s`;
    return `${Math.floor(whole / 3600)}h${two(whole % 3600 / 60)}m`;
}

function frameName(frame) {
    return frame.function || (frame.module ? `${frame.module}+` : '') + frame.address;
}

function framePlace(frame) {
    if (frame.file) return frame.line ? `${frame.file}:${frame.line}` : frame.file;
    return frame.function && frame.module || '';
}

function workerName(worker) {
    const host = report.hosts.length > 1 ? `${report.hosts[worker.host].name} ` : '';

    return worker.pid ? `${host}${worker.pid}` : 'other';
}

function placeName(place) {
    const device = place.device && place.device !== 'host' ? ` on ${place.device}` : '';

    return (place.pool || place.domain) + (place.detail ? ` (${place.detail})` : '') + device;
}
