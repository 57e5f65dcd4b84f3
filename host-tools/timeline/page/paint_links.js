// Draws the arrows between lanes: from a waiter to the lock's holder, from a wakeup to the
// thread that it woke, and from an interrupt to its disk request. Too many would hide everything
// else, so they appear as the view zooms in.

import {lowerBound} from "./columns.js";
import {MARKS, STYLES, THEME} from "./styles.js";
import {NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {[number, number]} Point */

/** In pixels: a shorter wait gets no arrow unless it is selected. */
const MIN_WAIT_WIDTH = 14;
const MAX_WAKEUPS = 80;
const HEAD = 6;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} from
 * @param {Point} to
 * @param {number[]} dashes
 */
function arrow(context, [fromX, fromY], [toX, toY], dashes) {
    const angle = Math.atan2(toY - fromY, toX - fromX);
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX, toY);
    context.stroke();
    context.setLineDash([]);
    context.beginPath();
    context.moveTo(toX, toY);
    for (const side of [-0.5, 0.5]) {
        context.lineTo(toX - HEAD * Math.cos(angle + side), toY - HEAD * Math.sin(angle + side));
    }
    context.closePath();
    if (dashes.length === 0) {
        context.moveTo(fromX, fromY);
        context.arc(fromX, fromY, 2.5, 0, 2 * Math.PI);
    }
    context.fill();
}

/**
 * The arrow stands where the wait and the hold overlap.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {number} wait
 */
function holderArrow(context, view, wait) {
    const {trace, lanes} = view;
    const cause = trace.spans.cause[wait];
    const hold = cause === NONE ? NONE : trace.spanFrom(cause);
    if (hold === NONE) {
        return;
    }
    const waiter = lanes[trace.spans.lane[wait]];
    const holder = lanes[trace.spans.lane[hold]];
    const from = Math.max(trace.spans.start[wait], trace.spans.start[hold], view.from);
    const to = Math.min(trace.end(wait), trace.end(hold), view.to);
    if (waiter.shown && holder.shown && from <= to) {
        // In a deadlock two point opposite ways, and must not cover each other.
        const inset = waiter.top < holder.top ? 16 : 8;
        const x = Math.floor(Math.max(view.x((from + to) / 2), view.x(to) - inset)) + 0.5;
        arrow(context, [x, waiter.middleOf(wait)], [x, holder.middleOf(hold)], []);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {import("./lanes.js").Lane[]} lanes Those in sight.
 */
export function paintHolderArrows(context, view, lanes) {
    const {trace, selection} = view;
    if (!MARKS.holders.shown) {
        return;
    }
    context.strokeStyle = context.fillStyle = THEME.ink;
    const shortest = MIN_WAIT_WIDTH * view.ticksPerPixel;
    const rows = lanes.filter((lane) => lane.data.group === "thread").flatMap((lane) => lane.rows);
    for (const {spans, starts, ends} of rows.filter((row) => row.covered.has(STYLES.wait))) {
        let at = lowerBound(ends, view.from);
        while (at < spans.length && starts[at] <= view.to) {
            if (ends[at] - starts[at] >= shortest) {
                holderArrow(context, view, spans[at]);
            }
            // A span that ends sooner than this is too short.
            at = lowerBound(ends, ends[at] + shortest, at + 1);
        }
    }
    if (selection && selection.span !== NONE && trace.style(selection.span) === STYLES.wait) {
        context.lineWidth = 2;
        holderArrow(context, view, selection.span);
        context.lineWidth = 1;
    }
}

/**
 * From the selected call, down through its parts, to each interrupt that ends one.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
export function paintInterruptArrows(context, view) {
    const {trace, lanes, selection} = view;
    if (!selection || selection.span === NONE || trace.style(selection.span).band !== "call") {
        return;
    }
    const {start, lane, cause} = trace.spans;
    const until = Math.min(trace.end(selection.span), view.to);
    context.strokeStyle = context.fillStyle = THEME.ink;
    for (let span = lowerBound(start, start[selection.span]); start[span] <= until; span++) {
        if (lane[span] === lane[selection.span] && trace.style(span) === STYLES.request &&
            cause[span] !== NONE) {
            const x = view.x(trace.events.time[cause[span]]);
            const handler = lanes[trace.events.cpu[cause[span]]];
            if (handler.shown) {
                arrow(
                    context, [x, handler.middleOf(NONE)], [x, lanes[lane[span]].middleOf(span)],
                    []);
            }
        }
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
export function paintWakeups(context, view) {
    const {trace, lanes, selection} = view;
    const {event, lane, resumed} = trace.wakeups;
    const times = trace.events.time;
    const first = lowerBound(event, lowerBound(times, view.from));
    const end = lowerBound(event, lowerBound(times, view.to));
    const selected = selection ? selection.event : NaN;
    context.strokeStyle = context.fillStyle = THEME.accent;
    for (let wakeup = first; MARKS.wakeups.shown && wakeup < end; wakeup++) {
        if (end - first > MAX_WAKEUPS && event[wakeup] !== selected &&
            resumed[wakeup] !== selected) {
            continue;
        }
        const waker = lanes[trace.laneOf(event[wakeup])];
        const woken = lanes[lane[wakeup]];
        if (waker.shown && woken.shown && waker !== woken) {
            const x = view.x(times[event[wakeup]]);
            arrow(context, [x, waker.middleOf(NONE)], [x, woken.middleOf(NONE)], [3, 3]);
        }
    }
}
