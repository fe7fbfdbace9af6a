// The flame graph: callers above callees, each as wide as the memory beneath it.
/* global report, element, bytes, rate, frameName, framePlace, workerName, stackOf,
   isPlumbing */
/* exported FlameGraph */

const FLAME_ROW = 19;
const FLAME_THINNEST = 0.001;
const FLAME_VIEWS = [
    ['Heap, mappings and CUDA', site => site.domain !== 'pool' && site.domain !== 'pages'],
    ...['heap', 'mmap', 'cuda-device', 'cuda-managed', 'cuda-pinned', 'pool', 'pages'].map(
        domain => [domain, site => site.domain === domain]),
];

// A private mapping counts by its touched part, or one reservation would dwarf every leak.
const FLAME_MEASURES = [
    [
        'Bytes in use', site => 'resident_bytes' in site ? site.resident_bytes : site.live_bytes,
        bytes
    ],
    ['Growth', site => site.bytes_per_second, rate],
];

function flameNode(parent, name, language, place) {
    return {parent, name, language, place, value: 0, estimated: false, children: new Map()};
}

function flameChild(node, name, language, place) {
    const key = `${language} ${name} ${language === 'python' ? place.split(':')[0] : ''}`;

    if (!node.children.has(key)) node.children.set(key, flameNode(node, name, language, place));
    return node.children.get(key);
}

function addToFlame(root, site, value, showsPlumbing) {
    const stack = stackOf(site);
    const frames = stack.frames.filter(frame => showsPlumbing || !isPlumbing(frame));
    let node = root;

    if (!stack.complete)
        node = flameChild(node, stack.cut === 'folded' ? '[other]' : '[incomplete]', 'note', '');
    for (const frame of frames.reverse())
        node = flameChild(node, frameName(frame), frame.language, framePlace(frame));
    if (site.domain !== 'heap')
        node = flameChild(node, `[${site.pool || site.domain}]`, 'note', '');
    for (; node; node = node.parent) {
        node.value += value;
        node.estimated = node.estimated || site.estimated;
    }
}

function flameColour(node) {
    const HUES = {native: 28, python: 125, jvm: 195};
    const spread = [...node.name.slice(0, 40)].reduce((sum, c) => sum + c.codePointAt(0), 0) % 24;

    return node.language in HUES ? `hsl(${HUES[node.language] + spread - 8} 72% 72%)` : '#cfd3da';
}

// Stops at the outermost match, so that no stack is counted twice.
function matchedValue(root, matches) {
    let sum = 0;

    for (const waiting = [root]; waiting.length > 0;) {
        const node = waiting.pop();
        if (matches(node))
            sum += node.value;
        else
            node.children.forEach(child => waiting.push(child));
    }
    return sum;
}

class FlameGraph {
    constructor() {
        const hasSites = view => report.workers.some(worker => worker.sites.some(view[1]));
        const holders = report.workers.filter(worker => worker.sites.length > 0);
        const choice = worker => [`${workerName(worker)} ${worker.command.slice(0, 60)}`, [worker]];

        this.views = FLAME_VIEWS.filter(hasSites);
        this.groups = [['All workers', holders], ...holders.map(choice)];
        this.view = this.menu('flame-view', 'Domain', this.views);
        this.group = this.menu('flame-worker', 'Worker', this.groups);
        this.measure = this.menu('flame-measure', 'Measure', FLAME_MEASURES);
        this.unfold =
            element('input', {id: 'flame-unfold', type: 'checkbox', onchange: () => this.build()});
        this.search = element('input', {
            id: 'flame-search',
            type: 'search',
            placeholder: 'Search functions and files',
            oninput: () => this.draw(),
        });
        this.matched = element('output', {id: 'flame-matched'});
        this.detail = element('p', {id: 'flame-detail', class: 'quiet'});
        this.boxes = element('div', {id: 'flame'});
        const reset = element('button', {id: 'flame-reset', onclick: () => this.zoom(this.root)},
                              'Reset zoom');
        const controls = element('div', {class: 'controls'}, this.view, this.group, this.measure,
                                 element('label', {}, this.unfold, ' Allocators and interpreters'),
                                 this.search, reset, this.matched);
        this.element = element('div', {}, controls, this.detail, this.boxes);
        this.build();
    }

    menu(id, label, choices) {
        return element('select', {id, 'aria-label': label, onchange: () => this.build()},
                       choices.map(choice => element('option', {}, choice[0])));
    }

    build() {
        const isShown = this.views[this.view.selectedIndex][1];
        const [, valueOf, format] = FLAME_MEASURES[this.measure.selectedIndex];

        this.format = format;
        this.root = flameNode(null, 'all', 'note', '');
        for (const worker of this.groups[this.group.selectedIndex][1]) {
            for (const site of worker.sites.filter(one => isShown(one) && valueOf(one) > 0))
                addToFlame(this.root, site, valueOf(site), this.unfold.checked);
        }
        this.zoom(this.root);
    }

    zoom(node) {
        this.focus = node;
        this.detail.textContent = `${this.describe(node)}. Click a frame to zoom.`;
        this.draw();
    }

    share(value) {
        return `${this.format(value)}, ${(100 * value / (this.root.value || 1)).toFixed(1)}%`;
    }

    describe(node) {
        const place = node.place ? ` (${node.place})` : '';

        return `${node.name}${place}: ${node.estimated ? 'about ' : ''}${this.share(node.value)}`;
    }

    matches(node) {
        const wanted = this.search.value.toLowerCase();

        return wanted !== '' && node !== this.root &&
               `${node.name} ${node.place}`.toLowerCase().includes(wanted);
    }

    box(node, depth, left, width) {
        const style = `top: ${depth * FLAME_ROW}px; left: ${left * 100}%; ` +
                      `width: ${width * 100}%; --fill: ${flameColour(node)}`;

        return element('button', {
            style,
            class: `${node.language} ${this.matches(node) ? 'match' : ''}`,
            title: this.describe(node),
            onclick: () => this.zoom(node),
            onmouseenter: () => this.detail.textContent = this.describe(node),
        },
                       node.name);
    }

    layOut() {
        const callers = [];

        for (let node = this.focus.parent; node; node = node.parent) callers.unshift(node);
        const placed = callers.map((node, depth) => [node, depth, 0, 1]);
        placed.push([this.focus, callers.length, 0, 1]);
        for (let i = callers.length; i < placed.length; i++) {
            let [node, depth, left] = placed[i];

            for (const child of [...node.children.values()].sort((a, b) => b.value - a.value)) {
                const width = child.value / this.focus.value;

                if (width >= FLAME_THINNEST) placed.push([child, depth + 1, left, width]);
                left += width;
            }
        }
        return placed;
    }

    draw() {
        const placed = this.layOut();
        const boxes = document.createDocumentFragment();

        for (const place of placed) boxes.append(this.box(...place));
        this.boxes.replaceChildren(boxes);
        this.boxes.style.height = `${(placed[placed.length - 1][1] + 1) * FLAME_ROW}px`;
        this.matched.textContent =
            this.search.value &&
            `Matched: ${this.share(matchedValue(this.root, node => this.matches(node)))}`;
    }
}
