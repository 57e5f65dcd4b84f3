// What the reader is looking at: a range of time, the lanes in some order, and a selection. The
// rest of the page changes it through these methods, and redraws when it hears of a change.

import {lowerBound} from "./columns.js";
import {byId} from "./dom.js";
import {firstOrder} from "./first_order.js";
import {makeLanes} from "./lanes.js";
import {findEvents} from "./search.js";
import {NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */
/** @typedef {import("./lanes.js").Lane} Lane */
/** @typedef {"picture" | "lanes" | "selection"} Change */
/** @typedef {{lane: Lane, event: number, span: number, isCrash?: boolean}} Selection */

const SHORTEST_RANGE = 20;
/** The share of the trace's length that is left blank at each end. */
const MARGIN = 0.01;
/** How many events stand on each side of one that is zoomed to. */
const NEIGHBOURS = 12;

export class View {
    /**
     * @param {Trace} trace
     * @param {(change: Change) => void} notify
     */
    constructor(trace, notify) {
        this.trace = trace;
        this.notify = notify;
        this.scroller = byId("scroller");
        this.lanes = makeLanes(trace);
        this.order = firstOrder(trace, this.lanes);
        this.from = -trace.length * MARGIN;
        this.to = trace.length * (1 + MARGIN);
        this.width = 1;
        this.colourByCpu = false;
        /** @type {Selection | null} */
        this.selection = null;
        /** @type {[number, number] | null} */
        this.measured = null;
        /** @type {number | null} Where a measurement has begun, until its other end is marked. */
        this.mark = null;
        this.query = "";
        /** @type {number[]} */
        this.matches = [];
        /** @type {Map<number, number[]>} The times of the matches, by lane. */
        this.matchTimes = new Map();
        const cited = trace.data.findings.flatMap(({lines}) => lines.map(({event}) => event));
        this.citedTimes =
            trace.timesByLane(cited.filter((event) => event !== NONE).sort((a, b) => a - b));
    }

    get ticksPerPixel() { return (this.to - this.from) / this.width; }

    get shownLanes() { return this.order.filter((lane) => lane.shown); }

    /** @param {number} time */
    x(time) { return (time - this.from) / this.ticksPerPixel; }

    /** @param {number} x */
    time(x) { return this.from + x * this.ticksPerPixel; }

    /**
     * @param {number} from
     * @param {number} to
     */
    setRange(from, to) {
        const least = -this.trace.length * MARGIN;
        const most = this.trace.length * (1 + MARGIN);
        const length = Math.min(Math.max(to - from, SHORTEST_RANGE), most - least);
        this.from = Math.max(least, Math.min((from + to - length) / 2, most - length));
        this.to = this.from + length;
        this.notify("picture");
    }

    fit() { this.setRange(-this.trace.length, 2 * this.trace.length); }

    /** @param {number} pixels */
    pan(pixels) { this.setRange(this.time(pixels), this.time(this.width + pixels)); }

    /**
     * @param {number} factor Above 1 to zoom in.
     * @param {number} pivot The time that stays in its place.
     */
    zoom(factor, pivot = this.focusTime()) {
        const by = Math.min(factor, (this.to - this.from) / SHORTEST_RANGE);
        this.setRange(pivot - (pivot - this.from) / by, pivot + (this.to - pivot) / by);
    }

    /** NaN if nothing with a time is selected. */
    selectedTime() {
        const {event, span, isCrash} = this.selection || {event: NONE, span: NONE, isCrash: false};
        if (isCrash) {
            return this.trace.data.length;
        }
        return event !== NONE ? this.trace.events.time[event] :
            span !== NONE     ? this.trace.spans.start[span] :
                                NaN;
    }

    /** The selection's time if that is in sight, or else the middle. */
    focusTime() {
        const time = this.selectedTime();
        return time >= this.from && time <= this.to ? time : (this.from + this.to) / 2;
    }

    /** @param {Selection | null} selection */
    select(selection) {
        this.selection = selection;
        this.measured = null;
        this.notify("selection");
    }

    /**
     * Selects an event, and brings it into sight without zooming.
     * @param {number} event
     * @param {Lane} lane
     * @param {number} state The span to select with it, unless it begins a hold, a wait or a call.
     */
    goTo(event, lane = this.lanes[this.trace.laneOf(event)], state = NONE) {
        if (event === NONE) {
            return;
        }
        const x = this.x(this.trace.events.time[event]);
        if (x < 0 || x > this.width) {
            this.pan(x - this.width / 2);
        }
        const span = this.trace.spanFrom(event);
        this.select({lane, event, span: span === NONE ? state : span});
        // A waiter's holder, or a request's interrupt, comes into sight too, if there is room for
        // both.
        if (span !== NONE && this.trace.spans.cause[span] !== NONE &&
            lane.data.group === "thread") {
            this.scrollTo(this.lanes[this.trace.laneOf(this.trace.spans.cause[span])]);
        }
        this.scrollTo(lane);
    }

    /**
     * Selects an event, and zooms to the moment.
     * @param {number} event
     */
    showMoment(event) {
        if (event !== NONE) {
            this.goTo(event);
            this.zoomToSelection();
        }
    }

    /** Selects the crash, and zooms to it and to the last events on its lane. */
    showCrash() {
        const {crash, length} = this.trace.data;
        if (crash) {
            const lane = this.lanes[crash.lane];
            this.select({lane, event: NONE, span: NONE, isCrash: true});
            this.scrollTo(lane);
            const [from = 0] = lane.eventTimes.slice(-NEIGHBOURS);
            this.setRange(from - (length - from) / 4, length + (length - from) / 4);
        }
    }

    /**
     * Selects a span on its own lane, and zooms to it.
     * @param {number} span
     */
    showSpan(span) {
        const lane = this.lanes[this.trace.spans.lane[span]];
        this.select({lane, event: this.trace.spans.first[span], span});
        this.scrollTo(lane);
        const reach = Math.max(this.trace.spans.length[span], SHORTEST_RANGE) * 0.75;
        this.setRange(this.trace.spans.start[span] - reach, this.trace.end(span) + reach);
    }

    /**
     * Begins a measurement at the selection, or ends one there.
     * @returns {boolean} Whether anything with a time was selected.
     */
    markSelection() {
        const time = this.selectedTime();
        if (!Number.isNaN(time)) {
            const {mark} = this;
            this.measured = mark === null ? null : [Math.min(mark, time), Math.max(mark, time)];
            this.mark = mark === null ? time : null;
            this.notify("picture");
        }
        return !Number.isNaN(time);
    }

    zoomToSelection() {
        const range = this.measured || this.selectedRange();
        if (range) {
            const margin = this.measured ? 0 : (range[1] - range[0]) * 0.75;
            this.measured = null;
            this.setRange(range[0] - margin, range[1] + margin);
        }
    }

    /** @returns {[number, number] | null} */
    selectedRange() {
        if (!this.selection) {
            return null;
        }
        const {event, span} = this.selection;
        const {spans, events, eventCount} = this.trace;
        if (span !== NONE && spans.length[span] > 0) {
            return [spans.start[span], this.trace.end(span)];
        }
        if (event === NONE) {
            return null;
        }
        const time = events.time[event];
        const reach = Math.min(
            time - events.time[Math.max(0, event - NEIGHBOURS)] || Infinity,
            events.time[Math.min(eventCount - 1, event + NEIGHBOURS)] - time || Infinity,
            this.trace.length);
        return [time - reach, time + reach];
    }

    /**
     * Moves to the previous or next event of the selected lane.
     * @param {1 | -1} direction
     */
    step(direction) {
        const lane = this.selection ? this.selection.lane : this.shownLanes[0];
        const event = this.selection ? this.selection.event : NONE;
        if (lane) {
            const next = event === NONE ? lane.eventNear(this.focusTime()) :
                                          lane.eventBeside(event, direction);
            this.goTo(next, lane, lane.stateAfter(this.trace.events.time[next]));
        }
    }

    /**
     * Moves to the lane above or below, and its event that is nearest in time.
     * @param {1 | -1} direction
     */
    stepLane(direction) {
        const lanes = this.shownLanes;
        const lane = lanes[this.selection ? lanes.indexOf(this.selection.lane) + direction : 0];
        if (lane) {
            this.selectLane(lane);
        }
    }

    /** @param {Lane} lane */
    selectLane(lane) {
        const nearest = lane.eventNear(this.focusTime());
        const time = this.trace.events.time[nearest];
        const event = time >= this.from && time <= this.to ? nearest : NONE;
        this.select({lane, event, span: lane.stateAfter(event === NONE ? this.focusTime() : time)});
        this.scrollTo(lane);
    }

    /** @param {Lane} lane */
    scrollTo(lane) {
        if (!lane.shown) {
            this.showLanes([lane], true);
        }
        const {scrollTop, clientHeight} = this.scroller;
        this.scroller.scrollTop =
            Math.min(lane.top, Math.max(scrollTop, lane.top + lane.height - clientHeight));
    }

    /**
     * @param {Lane[]} lanes
     * @param {boolean} shown
     */
    showLanes(lanes, shown) {
        lanes.forEach((lane) => {
            lane.shown = shown;
        });
        this.layOut();
    }

    /**
     * Puts a lane where another is.
     * @param {Lane} lane
     * @param {Lane | undefined} other
     */
    moveLane(lane, other) {
        if (other) {
            const place = this.order.indexOf(other);
            this.order.splice(this.order.indexOf(lane), 1);
            this.order.splice(place, 0, lane);
            this.layOut();
            this.scrollTo(lane);
        }
    }

    layOut() {
        let top = 0;
        for (const lane of this.shownLanes) {
            lane.top = top;
            top += lane.height;
        }
        this.notify("lanes");
    }

    /** @param {string} query */
    search(query) {
        this.query = query;
        this.matches = findEvents(this.trace, query);
        this.matchTimes = this.trace.timesByLane(this.matches);
        this.notify("selection");
    }

    /**
     * Moves to the match before or after the selection, round the ends.
     * @param {1 | -1} direction
     */
    stepMatch(direction) {
        const count = this.matches.length;
        const event = this.selection ? this.selection.event : NONE;
        const at = direction > 0 ? lowerBound(this.matches, event + 1) :
                                   lowerBound(this.matches, event) - 1;
        if (count > 0) {
            this.goTo(this.matches[(at + count) % count]);
        }
    }
}
