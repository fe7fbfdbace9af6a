// The page's sections, from top to bottom.
/* global report, element, table, chart, bytes, change, rate, duration, frameName, framePlace,
   workerName, placeName, stackOf, isPlumbing, FlameGraph */

const MOST_FINDINGS_OPEN = 10;
const MOST_CURVES = 6;

function section(id, title, ...parts) {
    const present = parts.flat().filter(Boolean);

    return present.length > 0 && element('section', {id}, element('h2', {}, title), present);
}

function introduction() {
    const names = report.hosts.map(host => host.name).filter(Boolean);
    const where = names.length > 3 ? [`${names.length} hosts`] : names;
    const start = report.started_at.replace('T', ' ').replace('Z', ' UTC');
    const parts = [
        ...where,
        `${duration(report.duration_seconds)} from ${start}`,
        `mode ${report.mode}`,
        !report.final && 'memwatch was still running, or was killed',
    ];

    return element('p', {class: 'quiet'}, parts.filter(Boolean).join(' \u00b7 '));
}

function stackList(stack) {
    // The numbers skip the frames that are folded.
    const item = (frame, index) =>
        !isPlumbing(frame) &&
        element('li', {class: frame.language, value: index + 1}, frameName(frame), ' ',
                element('span', {class: 'quiet'}, framePlace(frame)));

    return element('ol', {class: 'stack'}, stack.frames.map(item),
                   !stack.complete && element('li', {}, `[incomplete: ${stack.cut}]`));
}

function eventsOf(host, pids) {
    return report.events.filter(event => event.host === host && pids.includes(event.pid));
}

function findingCard(finding) {
    const tags = [
        finding.kind,
        report.hosts.length > 1 && report.hosts[finding.host].name,
        finding.domain && placeName(finding),
        `${finding.confidence} confidence`,
        finding.estimated && 'estimate',
        finding.over && 'its workers have exited',
    ];
    const events = eventsOf(finding.host, finding.pids);
    const words =
        element('div', {}, element('ul', {}, finding.evidence.map(line => element('li', {}, line))),
                finding.next_step &&
                    element('p', {}, element('strong', {}, 'Next step: '), finding.next_step),
                finding.stack && stackList(stackOf(finding)));
    const curve =
        chart([{name: 'what grows', points: finding.history}], {events, width: 480, height: 220});

    return element('article', {class: 'finding'},
                   tags.filter(Boolean).map(tag => element('span', {class: 'tag'}, tag)),
                   element('h3', {}, finding.summary),
                   element('div', {class: 'columns'}, words, curve));
}

function findings() {
    const rest = report.findings.slice(MOST_FINDINGS_OPEN);
    const columns = [
        ['Kind', finding => finding.kind],
        ['Host', finding => (report.hosts[finding.host] || {}).name],
        ['Further findings', finding => finding.summary],
    ];

    return section('findings', 'Findings',
                   report.findings.slice(0, MOST_FINDINGS_OPEN).map(findingCard),
                   rest.length > 0 && table(columns, rest));
}

function wasOomKilled(worker) {
    return Boolean(worker.exit) && worker.exit.reason === 'oom-kill';
}

// A month's chart has no room for the last minutes before a kill.
function withTimeRanges(series, limit, events, end) {
    const ranges = [
        ['The whole run', Infinity],
        ...[86400, 3600, 600, 60]
            .filter(span => span < end)
            .map(span => [`The ${duration(span)} up to ${duration(end)}`, span])
    ];
    const menu = element('select', {id: 'memory-range', 'aria-label': 'Time range', onchange: draw},
                         ranges.map(range => element('option', {}, range[0])));
    const holder = element('div', {});

    function draw() {
        const span = ranges[menu.selectedIndex][1];
        const isShown = time => time >= end - span && time <= end + span / 10;
        const cut = series.map(one => ({...one, points: one.points.filter(p => isShown(p[0]))}));

        holder.replaceChildren(chart(cut, {limit, events: events.filter(e => isShown(e.time))}) ||
                               'No history.');
    }
    draw();
    return [ranges.length > 1 && menu, holder];
}

function memory() {
    const shown = [...report.workers]
                      .sort((a, b) => wasOomKilled(b) - wasOomKilled(a))
                      .filter(worker => worker.memory.history.length > 0)
                      .slice(0, MOST_CURVES - 1);
    const victim = shown.find(wasOomKilled);
    const limit = report.hosts.length > 1 ? null : victim ? victim.limit : report.memory.limit;
    const series = [
        {name: 'all workers', points: report.memory.history},
        ...shown.map(one =>
                         ({name: `${workerName(one)} ${one.command}`, points: one.memory.history})),
    ];
    const matters = event =>
        event.kind !== 'tracing-changed' ||
        shown.some(worker => worker.pid === event.pid && worker.host === event.host);
    const end = victim ? victim.last_seen_seconds : report.duration_seconds;

    return section('memory', 'Host memory',
                   withTimeRanges(series, limit, report.events.filter(matters), end));
}

function stacks() {
    const hasSites = report.workers.some(worker => worker.sites.length > 0);
    const hasPast = report.workers.some(worker => worker.tracing.window_seconds);
    const notes = [
        'Exited workers count as they were at their exit.',
        hasPast && 'Some heaps are what a past window of tracing left, not what is live now.',
    ];

    if (!hasSites)
        return section('stacks', 'Stacks', element('p', {}, 'None. See the blind spots.'));
    return section('stacks', 'Stacks', new FlameGraph().element,
                   element('p', {class: 'quiet'}, notes.filter(Boolean).join(' ')));
}

function pools() {
    const rows = report.workers.flatMap(worker => worker.pools.map(pool => ({worker, ...pool})))
                     .sort((a, b) => b.held_bytes - a.held_bytes);
    const name = row => `${row.name} on ${row.device}`;
    const columns = [
        ['Worker', row => workerName(row.worker), 'number'],
        ['Pool', row => name(row) + (row.since_attach ? ', since attach' : '')],
        ['In use', row => bytes(row.in_use_bytes), 'number'],
        [
            'Idle',
            row => (row.estimated_bytes ? '~' : '') + bytes(row.held_bytes - row.in_use_bytes),
            'number'
        ],
        ['Held, rate', row => rate(row.held_bytes_per_second), 'number'],
        ['Idle buffers', row => String(row.idle_buffers), 'number'],
        ['Misses', row => `${row.misses} of ${row.requests}`, 'number'],
    ];
    const curves = row => chart(
        [
            {name: `${name(row)} of ${workerName(row.worker)}: held`, points: row.held_history},
            {name: 'in use', points: row.in_use_history},
        ],
        {events: eventsOf(row.worker.host, [row.worker.pid]), width: 540, height: 200});

    return rows.length > 0 &&
           section('pools', 'Pools', table(columns, rows),
                   element('div', {class: 'columns'}, rows.slice(0, 4).map(curves)));
}

function workerState(worker) {
    if (!worker.exit) return 'running';
    const hasCode = worker.exit.code !== null && !wasOomKilled(worker);
    return hasCode ? `${worker.exit.reason} ${worker.exit.code}` : worker.exit.reason;
}

function growthParts(split) {
    const label = part =>
        part === 'live_heap' && split.heap_undivided ? 'heap' : part.replace(/_/g, ' ');
    const isPart = ([part, size]) => !['total', 'heap_undivided'].includes(part) && size !== 0;

    return Object.entries(split)
        .filter(isPart)
        .sort((a, b) => b[1] - a[1])
        .map(([part, size]) => `${label(part)} ${change(size)}`)
        .join(', ');
}

function workers() {
    const columns = [
        ['Worker', workerName, 'number'],
        ['State', workerState, 'short'],
        ['Memory', worker => bytes(worker.memory.bytes), 'number'],
        ['Rate', worker => rate(worker.memory.bytes_per_second), 'number'],
        ['Growth', worker => growthParts(worker.split)],
        ['Heap tracing', worker => worker.tracing.state, 'short'],
        ['Command', worker => worker.command, 'code'],
    ];

    return section('workers', 'Workers', table(columns, report.workers));
}

function events() {
    const columns =
        [['Kind', event => event.kind, 'short'], ['Newest first', event => event.summary]];

    return report.events.length > 0 &&
           section('events', 'Events', table(columns, [...report.events].reverse()));
}

function blindSpots() {
    const byKind = new Map();

    for (const spot of report.blind_spots) {
        if (!byKind.has(spot.kind)) byKind.set(spot.kind, {...spot, entries: 0});
        byKind.get(spot.kind).entries++;
    }
    const columns = [
        ['Kind', spot => spot.kind, 'short'],
        ['Entries', spot => String(spot.entries), 'number'],
        ['The first', spot => (spot.pid ? `PID ${spot.pid}: ` : '') + spot.summary],
    ];
    return byKind.size > 0 &&
           section('blind-spots', 'Blind spots', table(columns, [...byKind.values()]));
}

document.getElementById('verdict').before(introduction());
document.getElementById('plain').open = false;
document.getElementById('plain').before(
    ...[findings, memory, stacks, pools, workers, events, blindSpots]
        .map(part => part())
        .filter(Boolean));
