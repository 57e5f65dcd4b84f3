// One boot's trace, unpacked, and the questions that the page asks of it. Events and spans are
// known by their row in the table.

import {lowerBound, unpackTable} from "./columns.js";
import {STYLES} from "./styles.js";

export const NONE = -1;
/** Bits of a span's `cut`: the trace does not show when it really began, or ended. */
export const CUT_START = 1;
export const CUT_END = 2;
/** With CUT_END: it was still going on when the trace ended. */
export const NEVER_ENDED = 4;

const UNITS = [
    {name: "s", seconds: 1},
    {name: "ms", seconds: 1e-3},
    {name: "µs", seconds: 1e-6},
    {name: "ns", seconds: 1e-9},
];

/** @param {number} count */
export function formatCount(count) { return count.toLocaleString("en-US"); }

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export class Trace {
    /** @param {BootData} data */
    constructor(data) {
        this.data = data;
        this.events = unpackTable(data.events);
        this.spans = unpackTable(data.spans);
        this.shares = unpackTable(data.shares);
        this.wakeups = unpackTable(data.wakeups);
        this.accesses = unpackTable(data.accesses);
        this.samples = unpackTable(data.samples);
        this.styles = data.spanKinds.map((kind) => STYLES[kind]);
        this.eventCount = this.events.time.length;
        this.length = Math.max(1, data.length);
    }

    /** @param {number} event */
    path(event) { return this.data.paths[this.events.path[event]]; }

    /** @param {number} event */
    text(event) { return this.data.strings[this.events.text[event]]; }

    /** @param {number} event */
    threadName(event) {
        const lane = this.events.thread[event];
        return lane === NONE ? "an unknown thread" : this.data.lanes[lane].name;
    }

    /**
     * Where an event is shown: with its thread, or else with its CPU.
     * @param {number} event
     */
    laneOf(event) {
        const lane = this.events.thread[event];
        return lane === NONE ? this.events.cpu[event] : lane;
    }

    /** @param {number[]} events In order. */
    timesByLane(events) {
        /** @type {Map<number, number[]>} */
        const byLane = new Map();
        for (const event of events) {
            const times = byLane.get(this.laneOf(event)) || [];
            times.push(this.events.time[event]);
            byLane.set(this.laneOf(event), times);
        }
        return byLane;
    }

    /** @param {number} span */
    style(span) { return this.styles[this.spans.kind[span]]; }

    /** @param {number} span */
    label(span) { return this.data.strings[this.spans.label[span]]; }

    /** @param {number} span */
    end(span) { return this.spans.start[span] + this.spans.length[span]; }

    /**
     * The hold, wait or call that an event begins.
     * @param {number} event
     */
    spanFrom(event) {
        const {start, first} = this.spans;
        const time = this.events.time[event];
        for (let span = lowerBound(start, time); start[span] === time; span++) {
            if (first[span] === event && ["lock", "call"].includes(this.style(span).band)) {
                return span;
            }
        }
        return NONE;
    }

    /**
     * Each thread that a wait was behind, the longest first. Empty unless there were several.
     * @param {number} event The wait's first.
     */
    holdersOf(event) {
        const {wait, lane, length} = this.shares;
        const holders = [];
        for (let at = lowerBound(wait, event); event !== NONE && wait[at] === event; at++) {
            const name =
                lane[at] === NONE ? "a thread that is left out" : this.data.lanes[lane[at]].name;
            holders.push({name, length: length[at]});
        }
        return holders.sort((a, b) => b.length - a.length);
    }

    /**
     * With enough digits to tell apart times that differ by `resolution` ticks.
     * @param {number} ticks
     */
    formatTime(ticks, resolution = 1) {
        const hz = this.data.hz;
        if (ticks === 0) {
            return "0";
        }
        const seconds = ticks / hz;
        const unit = UNITS.find((each) => Math.abs(seconds) >= each.seconds) || UNITS[3];
        const finest = Math.max(resolution / hz, 1e-9) / unit.seconds;
        const decimals = Math.max(0, Math.ceil(-Math.log10(finest) - 1e-6));
        return `${(seconds / unit.seconds).toFixed(decimals)} ${unit.name}`;
    }

    /**
     * To three digits.
     * @param {number} ticks
     */
    formatDuration(ticks) {
        const digits = Math.floor(Math.log10(ticks / this.data.hz));
        return this.formatTime(ticks, 10 ** (digits - 2) * this.data.hz);
    }

    /** @param {number} nanoseconds */
    formatNanoseconds(nanoseconds) { return this.formatDuration(nanoseconds * this.data.hz / 1e9); }
}
