// The lock-order graph: an arrow from A to B means that B was taken while A was held. Locks stand
// in columns, outermost on the left, so an arrow that points back closes a cycle. Each arrow leads
// to its moment in the timeline.

import {byId, element, link, svgElement} from "./dom.js";
import {plural} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {{x: number, y: number}} Place */

const NODE_WIDTH = 150;
const NODE_HEIGHT = 24;
const COLUMN_PITCH = 205;
const ROW_PITCH = 38;
const GRAPH_MARGIN = 26;
const NAME_ROOM = 20;

/**
 * Each lock's column is the longest chain that leads to it, leaving out arrows that close a cycle.
 * @param {OrderData[]} edges
 */
function columnsOf(edges) {
    /** @type {Map<string, string[]>} */
    const inner = new Map(edges.flatMap(({from, to}) => [[from, []], [to, []]]));
    edges.forEach(({from, to}) => (inner.get(from) || []).push(to));

    /** @type {string[]} */
    const finished = [];
    const seen = new Set();
    const visit = (/** @type {string} */ lock) => {
        if (!seen.has(lock)) {
            seen.add(lock);
            (inner.get(lock) || []).forEach(visit);
            finished.push(lock);
        }
    };
    [...inner.keys()].forEach(visit);

    const columns = new Map(finished.reverse().map((lock) => [lock, 0]));
    const placed = new Set();
    for (const [lock, column] of columns) {
        placed.add(lock);
        for (const next of (inner.get(lock) || []).filter((other) => !placed.has(other))) {
            columns.set(next, Math.max(columns.get(next) || 0, column + 1));
        }
    }
    return columns;
}

/**
 * The locks of a finding take the top rows.
 * @param {OrderData[]} edges
 * @param {Set<string>} atFault
 */
function placesOf(edges, atFault) {
    /** @type {Map<string, Place>} */
    const places = new Map();
    /** @type {number[]} */
    const filled = [];
    const columns = [...columnsOf(edges)].reverse();
    columns.sort(([a], [b]) => Number(atFault.has(b)) - Number(atFault.has(a)));
    for (const [lock, column] of columns) {
        const row = filled[column] || 0;
        filled[column] = row + 1;
        places.set(lock, {x: 8 + column * COLUMN_PITCH, y: GRAPH_MARGIN + row * ROW_PITCH});
    }
    return places;
}

/**
 * An arrow that passes other locks runs between their rows, or it would seem to be theirs.
 * @param {Place} from
 * @param {Place} to
 */
function curveBetween(from, to) {
    const gap = COLUMN_PITCH - NODE_WIDTH;
    const gutter = (ROW_PITCH - NODE_HEIGHT) / 2;
    /** @type {(x: number, y: number, toY: number, across: number) => string} */
    const bend = (x, y, toY, across) =>
        `C${x + across / 2},${y} ${x + across / 2},${toY} ${x + across},${toY}`;
    const [start, end] = [from.y + NODE_HEIGHT / 2, to.y + NODE_HEIGHT / 2];
    const right = from.x + NODE_WIDTH;
    if (to.x - from.x === COLUMN_PITCH) {
        return `M${right},${start} ${bend(right, start, end, gap)}`;
    }
    if (to.x > from.x) {
        const y = from.y + NODE_HEIGHT + gutter;
        return `M${right},${start} ${bend(right, start, y, gap)} H${to.x - gap} ` +
            bend(to.x - gap, y, end, gap);
    }
    const [leave, arrive] = [from.x + NODE_WIDTH * 0.3, to.x + NODE_WIDTH * 0.7];
    // Any higher, and it would pass behind the row above.
    const lift = ROW_PITCH - NODE_HEIGHT - 4;
    return `M${leave},${from.y} v${- lift} L${arrive},${to.y - lift} v${lift}`;
}

/**
 * @param {View} view
 * @param {OrderData} edge
 * @param {string} curve
 */
function edgeElement(view, {from, to, count, event, inFinding}, curve) {
    const taken = `${to} taken while holding ${from}, ${plural(count, "time")}` +
        (inFinding ? ": part of a cycle that can deadlock" : "");
    const text = count > 0 ? taken : `${to} waited for while holding ${from}: part of a deadlock`;
    const group = svgElement(
        "g", {class: inFinding ? "edge fault" : "edge", tabindex: 0, role: "button"},
        svgElement("title", {}, text), svgElement("path", {d: curve, class: "target"}),
        svgElement("path", {d: curve, "marker-end": "url(#head)"}));
    group.onclick = () => view.showMoment(event);
    group.onkeydown = ({key}) => (key === "Enter" || key === " ") && view.showMoment(event);
    return group;
}

/**
 * @param {string} lock
 * @param {Place} place
 * @param {boolean} atFault
 */
function nodeElement(lock, {x, y}, atFault) {
    const name = lock.length > NAME_ROOM ? `${lock.slice(0, NAME_ROOM - 1)}…` : lock;
    return svgElement(
        "g", {class: atFault ? "node fault" : "node"}, svgElement("title", {}, lock),
        svgElement("rect", {x, y, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 5}),
        svgElement("text", {x: x + NODE_WIDTH / 2, y: y + NODE_HEIGHT / 2}, name));
}

function arrowHead() {
    const size = {markerWidth: 9, markerHeight: 8, markerUnits: "userSpaceOnUse"};
    return svgElement(
        "marker", {id: "head", refX: 9, refY: 4, orient: "auto", ...size},
        svgElement("path", {d: "M0,0 L9,4 L0,8 z"}));
}

/** @param {View} view */
export function showOrderGraph(view) {
    const edges = view.trace.data.order;
    const faulty = edges.filter((edge) => edge.inFinding);
    const atFault = new Set(faulty.flatMap(({from, to}) => [from, to]));
    const places = placesOf(edges, atFault);
    const placeOf = (/** @type {string} */ lock) => places.get(lock) || {x: 0, y: 0};
    const all = [...places.values()];
    const width = Math.max(0, ...all.map(({x}) => x + NODE_WIDTH + 8));
    const height = Math.max(0, ...all.map(({y}) => y + NODE_HEIGHT + GRAPH_MARGIN / 2));
    const graph = svgElement(
        "svg", {width, height, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "xMinYMin"},
        arrowHead());
    for (const edge of edges) {
        graph.append(edgeElement(view, edge, curveBetween(placeOf(edge.from), placeOf(edge.to))));
    }
    places.forEach((place, lock) => graph.append(nodeElement(lock, place, atFault.has(lock))));

    const caption = edges.length === 0 ?
        "The trace shows no lock that can deadlock taken while another was held." :
        "A → B: B was taken while A was held. Thick dashed arrows can " +
            "deadlock. Click an arrow to see it happen.";
    const resize = link("Actual size", () => {
        resize.textContent = graph.classList.toggle("actual") ? "Fit" : "Actual size";
    });
    resize.hidden = edges.length === 0;
    byId("order").replaceChildren(element("p", {className: "faint"}, caption, " ", resize), graph);
}
