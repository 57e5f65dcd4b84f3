// A lane is the strip of one CPU, lock, thread or counter. It stacks rows: of spans, of accesses,
// of event ticks and of a counter's values. Spans in a row never overlap, so a row can be searched
// by time, and holds that overlap, nested or not, get a row each.

import {gather, lowerBound} from "./columns.js";
import {STYLES} from "./styles.js";
import {NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */
/** @typedef {import("./styles.js").Style} Style */

const LANE_PADDING = 3;
const MIN_LANE_HEIGHT = 24;
const SPAN_HEIGHT = 15;
const INTERRUPT_HEIGHT = 6;
/** However many rows of holds a lane needs, they share about this much. */
const LOCK_BAND_HEIGHT = 6 * SPAN_HEIGHT;
const COUNTER_HEIGHT = 22;
export const ACCESS_HEIGHT = 14;
export const TICK_HEIGHT = 6;

export class SpanRow {
    /**
     * @param {Trace} trace
     * @param {number[]} spans
     * @param {number} top
     * @param {number} height
     */
    constructor(trace, spans, top, height) {
        this.spans = spans;
        this.top = top;
        this.height = height;
        this.starts = gather(trace.spans.start, spans);
        this.ends = gather(trace.spans.length, spans);
        /**
         * For each style, the time that it covers before each span. A crowd of spans is summed
         * with two look-ups.
         * @type {Map<Style, Float64Array>}
         */
        this.covered = new Map();
        spans.forEach((span, at) => {
            const sums = this.covered.get(trace.style(span)) || new Float64Array(spans.length + 1);
            this.covered.set(trace.style(span), sums);
            sums[at + 1] = this.ends[at];
            this.ends[at] += this.starts[at];
        });
        for (const sums of this.covered.values()) {
            for (let at = 1; at < sums.length; at++) {
                sums[at] += sums[at - 1];
            }
        }
    }

    /**
     * The span at that time, or else one within `slack` of it.
     * @param {number} time
     * @param {number} slack
     */
    spanAt(time, slack) {
        const at = lowerBound(this.ends, time);
        const before = at > 0 ? time - this.ends[at - 1] : Infinity;
        const after = at < this.spans.length ? this.starts[at] - time : Infinity;
        return Math.min(before, after) > slack ? NONE : this.spans[after <= before ? at : at - 1];
    }

    /** @param {number} span */
    has(span) { return this.spans[lowerBound(this.spans, span)] === span; }
}

/** What belongs to one lane, as rows of the trace's tables. */
class Contents {
    constructor() {
        /** @type {Record<import("./styles.js").Band, number[]>} */
        this.spans = {state: [], interrupt: [], call: [], lock: [], lost: []};
        /** @type {number[]} */
        this.events = [];
        /** @type {number[]} */
        this.accesses = [];
        /** @type {number[]} */
        this.samples = [];
    }
}

export class Lane {
    /**
     * @param {Trace} trace
     * @param {number} number
     * @param {Contents} contents
     */
    constructor(trace, number, {spans, events, accesses, samples}) {
        this.number = number;
        this.data = trace.data.lanes[number];
        this.shown = true;
        this.top = 0;
        this.height = LANE_PADDING;
        /** @type {SpanRow[]} */
        this.rows = [];
        this.lost = new SpanRow(trace, spans.lost, 0, 0);
        this.events = events;
        this.eventTimes = gather(trace.events.time, events);

        this.addRows(trace, pack(trace, spans.state), SPAN_HEIGHT);
        this.addRows(trace, pack(trace, spans.interrupt), INTERRUPT_HEIGHT);
        for (const style of [STYLES.call, STYLES.file, STYLES.request]) {
            const calls = spans.call.filter((span) => trace.style(span) === style);
            this.addRows(trace, pack(trace, calls), SPAN_HEIGHT);
        }
        const lockRows = pack(trace, spans.lock);
        const share = Math.floor(LOCK_BAND_HEIGHT / lockRows.length);
        this.addRows(trace, lockRows, Math.max(2, Math.min(SPAN_HEIGHT, share)));
        this.accesses = this.addAccesses(trace, accesses);
        this.counter = samples.length > 0 ? this.addCounter(trace, samples) : null;
        this.height += events.length > 0 ? TICK_HEIGHT + 1 : LANE_PADDING - 1;
        this.height = Math.max(this.height, MIN_LANE_HEIGHT);
    }

    /**
     * @param {Trace} trace
     * @param {number[][]} rows
     * @param {number} height
     */
    addRows(trace, rows, height) {
        for (const spans of rows) {
            this.rows.push(new SpanRow(trace, spans, this.height, height));
            this.height += height + 1;
        }
    }

    /**
     * @param {Trace} trace
     * @param {number[]} accesses
     */
    addAccesses(trace, accesses) {
        const top = this.height;
        this.height += accesses.length > 0 ? ACCESS_HEIGHT : 0;
        const times = gather(trace.events.time, accesses.map((row) => trace.accesses.event[row]));
        return {top, times, labels: gather(trace.accesses.label, accesses)};
    }

    /**
     * @param {Trace} trace
     * @param {number[]} samples
     */
    addCounter(trace, samples) {
        const values = gather(trace.samples.value, samples);
        const top = this.height;
        this.height += COUNTER_HEIGHT + 1;
        return {
            top,
            height: COUNTER_HEIGHT,
            times: gather(trace.samples.time, samples),
            values,
            least: values.reduce((least, value) => Math.min(least, value), 0),
            most: values.reduce((most, value) => Math.max(most, value), 0),
        };
    }

    /**
     * The middle of the row that holds a span, or else of the first row.
     * @param {number} span
     */
    middleOf(span) {
        const row = this.rows.find((each) => each.has(span)) || this.rows[0];
        return this.top + (row ? row.top + row.height / 2 : this.height / 2);
    }

    /**
     * The span of the first row that goes on from that time, which is the state if that is known.
     * @param {number} time
     */
    stateAfter(time) { return this.rows.length > 0 ? this.rows[0].spanAt(time + 0.5, 0) : NONE; }

    /** @param {number} time */
    eventNear(time) {
        const times = this.eventTimes;
        const at = Math.min(lowerBound(times, time), times.length - 1);
        const nearest = at > 0 && time - times[at - 1] < times[at] - time ? at - 1 : at;
        return nearest < 0 ? NONE : this.events[nearest];
    }

    /**
     * @param {number} event
     * @param {1 | -1} direction
     */
    eventBeside(event, direction) {
        const at =
            direction > 0 ? lowerBound(this.events, event + 1) : lowerBound(this.events, event) - 1;
        return at >= 0 && at < this.events.length ? this.events[at] : NONE;
    }
}

/**
 * Puts each span into the first row that is free by its start.
 * @param {Trace} trace
 * @param {number[]} spans
 */
function pack(trace, spans) {
    /** @type {number[][]} */
    const rows = [];
    /** @type {number[]} */
    const freeFrom = [];
    for (const span of spans) {
        let row = 0;
        while (row < rows.length && freeFrom[row] > trace.spans.start[span]) {
            row++;
        }
        if (row === rows.length) {
            rows.push([]);
        }
        rows[row].push(span);
        freeFrom[row] = trace.end(span);
    }
    return rows;
}

/** @param {Trace} trace */
function sortIntoLanes(trace) {
    const contents = trace.data.lanes.map(() => new Contents());
    const {events, spans, samples} = trace;
    for (let event = 0; event < trace.eventCount; event++) {
        contents[events.cpu[event]].events.push(event);
        if (events.thread[event] !== NONE) {
            contents[events.thread[event]].events.push(event);
        }
    }
    for (let span = 0; span < spans.lane.length; span++) {
        contents[spans.lane[span]].spans[trace.style(span).band].push(span);
        if (spans.lock[span] !== NONE) {
            // A lock's lane has its holds; its waits are summed up in a counter.
            const lock = contents[spans.lock[span]];
            if (trace.style(span) !== STYLES.wait) {
                lock.spans.lock.push(span);
            }
            if (spans.first[span] !== NONE) {
                lock.events.push(spans.first[span]);
            }
        }
    }
    trace.accesses.event.forEach((event, row) => contents[trace.laneOf(event)].accesses.push(row));
    samples.lane.forEach((lane, sample) => contents[lane].samples.push(sample));
    trace.data.lanes.forEach(({group}, lane) => {
        if (group === "lock") {
            contents[lane].events.sort((a, b) => a - b);
        }
    });
    return contents;
}

/** @param {Trace} trace */
export function makeLanes(trace) {
    return sortIntoLanes(trace).map((contents, number) => new Lane(trace, number, contents));
}
