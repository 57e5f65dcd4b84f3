// Draws a lane's rows. The work for a row depends on the picture's width, not on how many spans are
// in sight: where they crowd, one bar shows what share of the time each kind takes. Bars go into a
// bitmap, and their labels wait until that is on the canvas.

import {lowerBound} from "./columns.js";
import {ACCESS_HEIGHT} from "./lanes.js";
import {DARK_INK, plainTile, STYLES, THEME} from "./styles.js";
import {formatCount} from "./trace.js";

/** @typedef {import("./bitmap.js").Bitmap} Bitmap */
/** @typedef {import("./bitmap.js").Tile} Tile */
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./lanes.js").Lane} Lane */
/** @typedef {import("./lanes.js").SpanRow} SpanRow */
/** @typedef {{text: string, x: number, middle: number, width: number, plate: string}} Label */

/** In pixels: the slice of a row that is drawn as one bar if it is crowded. */
const SLICE = 3;
const CROWD = 3;
const MIN_LABEL_WIDTH = 24;
const MIN_LABEL_HEIGHT = 12;
const CHARACTER_WIDTH = 6.4;
const WAITERS_COLOUR = "#f6bd8e";
const COUNTER_COLOUR = "#b9d7ea";

/**
 * A span's left edge and width, cut to the picture.
 * @param {View} view
 * @param {number} span
 */
export function extentOf(view, span) {
    const left = Math.round(Math.max(-1, view.x(view.trace.spans.start[span])));
    const right = Math.round(Math.min(view.width + 2, view.x(view.trace.end(span))));
    return [left, Math.max(1, right - left)];
}

export class RowPainter {
    /**
     * @param {Bitmap} bitmap
     * @param {View} view
     */
    constructor(bitmap, view) {
        this.bitmap = bitmap;
        this.view = view;
        this.slice = SLICE * view.ticksPerPixel;
        /** @type {Label[]} */
        this.labels = [];
    }

    /**
     * Slices are fixed in time, so that they do not shimmer as the view pans.
     * @param {number} time
     */
    sliceEnd(time) { return (Math.floor(time / this.slice) + 1) * this.slice; }

    /** @param {number} time */
    pixel(time) { return Math.round(Math.max(-1, Math.min(this.view.width, this.view.x(time)))); }

    /**
     * @param {Lane} lane
     * @param {SpanRow} row
     */
    spans(lane, row) {
        const {starts, ends} = row;
        const top = lane.top + row.top;
        let at = lowerBound(ends, this.view.from);
        while (at < starts.length && starts[at] <= this.view.to) {
            const until = this.sliceEnd(starts[at]);
            const end = lowerBound(starts, until, at + 1);
            if (end - at >= CROWD) {
                // The last span that starts in a slice may reach far beyond it.
                const crowdEnd = ends[end - 1] > until + this.slice ? end - 1 : end;
                this.crowd(row, at, crowdEnd, until, top);
                at = crowdEnd;
            }
            for (; at < end; at++) {
                this.span(lane, row.spans[at], top, row.height);
            }
        }
    }

    /**
     * @param {SpanRow} row
     * @param {number} first
     * @param {number} end
     * @param {number} until The end of the slice.
     * @param {number} top
     */
    crowd({starts, ends, covered, height}, first, end, until, top) {
        const from = Math.max(until - this.slice, first > 0 ? ends[first - 1] : 0);
        const to =
            Math.min(Math.max(until, ends[end - 1]), end < starts.length ? starts[end] : Infinity);
        const x = this.pixel(from);
        const width = Math.max(1, this.pixel(to) - x);
        let share = 0;
        let filled = 0;
        for (const [style, sums] of covered) {
            if (sums[end] > sums[first] && style.shown) {
                // However small its share, a kind that is there can be seen.
                share += (sums[end] - sums[first]) / (to - from);
                const level = Math.min(height, Math.max(filled + 2, Math.round(share * height)));
                const tall = Math.max(2, level - filled);
                this.bitmap.fill(style.tile, x, top + height - level, width, tall);
                filled = level;
            }
        }
    }

    /**
     * @param {Lane} lane
     * @param {number} span
     * @param {number} top
     * @param {number} rowHeight
     */
    span(lane, span, top, rowHeight) {
        const {trace} = this.view;
        const style = trace.style(span);
        if (!style.shown) {
            return;
        }
        const [x, width] = extentOf(this.view, span);
        const height = Math.max(2, Math.round(rowHeight * style.thickness));
        // A wide span leaves its last pixel blank, to part it from the next.
        this.bitmap.fill(
            style.tile, x, top + ((rowHeight - height) >> 1), width > 4 ? width - 1 : width,
            height);
        if (width >= MIN_LABEL_WIDTH && rowHeight >= MIN_LABEL_HEIGHT) {
            const owner = trace.data.lanes[trace.spans.lane[span]];
            const text = lane.data.group === "lock" ? owner.name : trace.label(span);
            const plate = style.thickness < 0.5 ? "" : style.colour;
            this.labels.push({text, x, middle: top + rowHeight / 2, width, plate});
        }
    }

    /**
     * A CPU's losses cover its own lane, and those of its threads.
     * @param {Lane} lane
     * @param {SpanRow} lost
     */
    losses(lane, {spans, starts, ends}) {
        const {view} = this;
        let at = lowerBound(ends, view.from);
        while (STYLES.lost.shown && at < spans.length && starts[at] <= view.to) {
            const [x, width] = extentOf(view, spans[at]);
            this.bitmap.fill(STYLES.lost.tile, x - 2, lane.top, width + 4, lane.height - 1);
            // Part of a number would mislead.
            const count = view.trace.label(spans[at]);
            const text = (count.length + 2) * CHARACTER_WIDTH < width ? count : "lost";
            this.labels.push({text, x, middle: lane.top + lane.height / 2, width, plate: ""});
            at = lowerBound(ends, view.time(x + width + 2), at + 1);
        }
    }

    /**
     * A mark in each pixel in which any of the times falls.
     * @param {ArrayLike<number>} times
     * @param {Tile} tile
     * @param {{top: number, width: number, height: number}} shape
     */
    marks(times, tile, {top, width, height}) {
        const {view} = this;
        let at = lowerBound(times, view.from);
        while (at < times.length && times[at] <= view.to) {
            const x = Math.floor(view.x(times[at]));
            this.bitmap.fill(tile, x - (width >> 1), top, width, height);
            at = lowerBound(times, view.time(x + 1), at + 1);
        }
    }

    /**
     * A mark for each access, and its variable's name where there is room before the next.
     * @param {Lane} lane
     */
    accesses({top: laneTop, accesses: {top, times, labels}}) {
        const {view} = this;
        const middle = laneTop + top + ACCESS_HEIGHT / 2;
        this.marks(
            times, plainTile(THEME.accent),
            {top: laneTop + top, width: 1, height: ACCESS_HEIGHT - 1});
        let at = lowerBound(times, view.from);
        while (at < times.length && times[at] <= view.to) {
            const x = Math.floor(view.x(times[at]));
            const next = lowerBound(times, view.time(x + 1), at + 1);
            const width = (next < times.length ? this.pixel(times[next]) : view.width) - x;
            // The label is a verb and a name, and the verb gives way first.
            const label = view.trace.data.strings[labels[next - 1]];
            const fits = label.length * CHARACTER_WIDTH + 8 <= width;
            const text = fits ? label : label.slice(label.indexOf(" ") + 1);
            this.labels.push({text, x, middle, width, plate: ""});
            at = next;
        }
    }

    /**
     * A counter as steps. A crowded slice shows the greatest of its values.
     * @param {Lane} lane
     * @param {NonNullable<Lane["counter"]>} counter
     */
    counter(lane, {times, values, least, most, top, height}) {
        const {view, bitmap} = this;
        const isLock = lane.data.group === "lock";
        const [area, axis] = (isLock ? [WAITERS_COLOUR, THEME.alarm] : [
                                 COUNTER_COLOUR, THEME.accent
                             ]).map(plainTile);
        const y = (/** @type {number} */ value) =>
            Math.round(lane.top + top + (most - value) / (most - least || 1) * (height - 1));
        /** @type {(from: number, to: number, value: number) => void} */
        const bar = (from, to, value) => bitmap.fill(
            area, this.pixel(from), Math.min(y(0), y(value)),
            Math.max(1, this.pixel(to) - this.pixel(from)), Math.abs(y(0) - y(value)));

        let at = Math.max(0, lowerBound(times, view.from) - 1);
        while (at < times.length && times[at] <= view.to) {
            const end = lowerBound(times, this.sliceEnd(times[at]), at + 1);
            bar(times[at], times[end - 1], greatest(values, at, end));
            bar(times[end - 1], end < times.length ? times[end] : view.trace.length,
                values[end - 1]);
            at = end;
        }
        bitmap.fill(axis, 0, y(0), view.width, 1);
        const text = `${isLock ? "waiters: " : ""}${formatCount(least)} to ${formatCount(most)}`;
        this.labels.push({text, x: 0, middle: y(most) + 7, width: view.width, plate: ""});
    }

    /**
     * Each label stands on a plain plate, so that a pattern does not run through it. One with no
     * colour of its own is the page's.
     * @param {CanvasRenderingContext2D} context
     */
    finish(context) {
        context.imageSmoothingEnabled = false;
        context.drawImage(this.bitmap.toCanvas(), 0, this.bitmap.top);
        for (const {text, x, middle, width, plate} of this.labels) {
            const room = Math.floor((width - 8) / CHARACTER_WIDTH);
            if (text !== "" && room >= Math.min(text.length, 4)) {
                const fitted = text.length <= room ? text : `${text.slice(0, room - 1)}…`;
                const textWidth = Math.min(context.measureText(fitted).width, width - 8);
                context.fillStyle = plate || THEME.ground;
                context.fillRect(x + 2, Math.round(middle) - 6, Math.ceil(textWidth) + 4, 11);
                context.fillStyle = plate ? DARK_INK : THEME.ink;
                context.fillText(fitted, x + 4, middle + 0.5, width - 8);
            }
        }
    }
}

/**
 * @param {Float64Array} values
 * @param {number} first
 * @param {number} end
 */
function greatest(values, first, end) {
    let most = values[first];
    for (let at = first + 1; at < end; at++) {
        most = values[at] > most ? values[at] : most;
    }
    return most;
}
