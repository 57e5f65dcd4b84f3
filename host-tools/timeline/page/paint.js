// Draws the three canvases: the overview of the whole trace, the ruler, and the lanes in sight.

import {Bitmap} from "./bitmap.js";
import {lowerBound} from "./columns.js";
import {byId, clearedCanvas} from "./dom.js";
import {TICK_HEIGHT} from "./lanes.js";
import {paintHolderArrows, paintInterruptArrows, paintWakeups} from "./paint_links.js";
import {extentOf, RowPainter} from "./paint_rows.js";
import {CPU_COLOURS, MARKS, plainTile, THEME} from "./styles.js";
import {NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./lanes.js").Lane} Lane */

const MIN_TICK_SPACING = 110;
const OVERVIEW_BAR = 2;
const EVENT_COLOUR = "#76828f";
const DENSITY_COLOUR = "#8996a5";

const lanesBitmap = new Bitmap();

/** @param {View} view */
export function paint(view) {
    view.width = Math.max(1, byId("lanes").clientWidth);
    paintOverview(view);
    paintRuler(view);
    paintLanes(view);
    const {trace, from, to} = view;
    byId("range").textContent = `${trace.formatDuration(to - from)} in view`;
}

/**
 * Round times, 1, 2 or 5 times a power of ten apart.
 * @param {View} view
 */
function rulerMarks(view) {
    const hz = view.trace.data.hz;
    const least = Math.max(MIN_TICK_SPACING * view.ticksPerPixel / hz, 1e-9);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = ([1, 2, 5].find((digit) => digit * power >= least) || 10) * power * hz;
    const times = [];
    for (let mark = Math.max(0, Math.ceil(view.from / step)); mark * step <= view.to; mark++) {
        times.push(mark * step);
    }
    return {times, step};
}

/** @param {View} view */
function paintRuler(view) {
    const context = clearedCanvas("ruler");
    const {times, step} = rulerMarks(view);
    context.fillStyle = THEME.faint;
    for (const time of times) {
        const x = Math.round(view.x(time));
        context.fillRect(x, 4, 1, context.canvas.clientHeight);
        context.fillText(view.trace.formatTime(time, step), x + 4, 10);
    }
}

/**
 * How thickly events fall over the whole trace, where some are lost, and which part is in view.
 * @param {View} view
 */
function paintOverview(view) {
    const context = clearedCanvas("overview");
    const {trace, width} = view;
    const height = context.canvas.clientHeight;
    const scale = width / trace.length;
    const counts = [];
    for (let x = 0, before = 0; x < width; x += OVERVIEW_BAR) {
        const upTo = lowerBound(trace.events.time, (x + OVERVIEW_BAR) / scale + 0.5, before);
        counts.push(upTo - before);
        before = upTo;
    }
    const most = Math.max(1, ...counts);
    const left = Math.max(0, view.from * scale);
    const right = Math.min(width, view.to * scale);
    context.fillStyle = THEME.tint;
    context.fillRect(left, 0, right - left, height);
    context.fillStyle = DENSITY_COLOUR;
    counts.forEach((count, bar) => {
        const tall = Math.ceil(Math.sqrt(count / most) * (height - 3));
        context.fillRect(bar * OVERVIEW_BAR, height - tall, OVERVIEW_BAR, tall);
    });
    // Gaps along the top, and a crash at the end.
    context.fillStyle = THEME.alarm;
    for (const {lost: {starts, ends}} of view.lanes) {
        starts.forEach(
            (start, at) => context.fillRect(
                Math.min(start * scale, width - 3), 2, Math.max(3, (ends[at] - start) * scale), 6));
    }
    if (trace.data.crash) {
        context.fillRect(width - 5, 0, 5, height);
    }
    context.strokeStyle = THEME.accent;
    context.lineWidth = 2;
    context.strokeRect(left, 1, right - left, height - 2);
}

/** @param {View} view */
function paintLanes(view) {
    const context = clearedCanvas("lanes");
    const {scrollTop, clientHeight} = view.scroller;
    const lanes = view.shownLanes.filter(
        (lane) => lane.top + lane.height > scrollTop && lane.top < scrollTop + clientHeight);
    context.fillStyle = THEME.paper;
    for (const time of rulerMarks(view).times) {
        context.fillRect(Math.round(view.x(time)), 0, 1, clientHeight);
    }

    const top = Math.round(scrollTop);
    context.save();
    context.translate(0, -top);
    lanesBitmap.reset(view.width, clientHeight, top);
    const painter = new RowPainter(lanesBitmap, view);
    for (const lane of lanes) {
        paintGround(context, view, lane);
        paintLane(painter, lane);
    }
    painter.finish(context);
    paintWakeups(context, view);
    paintHolderArrows(context, view, lanes);
    paintInterruptArrows(context, view);
    paintCrash(context, view);
    paintSelection(context, view);
    context.restore();
    paintMeasure(context, view);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Lane} lane
 */
function paintGround(context, view, {data, top, height}) {
    if (view.colourByCpu && data.cpu !== NONE) {
        context.fillStyle = `${CPU_COLOURS[data.cpu % CPU_COLOURS.length]}30`;
        context.fillRect(0, top, view.width, height);
    }
    context.fillStyle = THEME.rule;
    context.fillRect(0, top + height - 1, view.width, 1);
}

/**
 * @param {RowPainter} painter
 * @param {Lane} lane
 */
function paintLane(painter, lane) {
    const {lanes, citedTimes, matchTimes} = painter.view;
    if (lane.data.cpu !== NONE) {
        painter.losses(lane, lanes[lane.data.cpu].lost);
    }
    lane.rows.forEach((row) => painter.spans(lane, row));
    if (lane.counter) {
        painter.counter(lane, lane.counter);
    }
    if (MARKS.accesses.shown) {
        painter.accesses(lane);
    }
    const top = lane.top + lane.height - TICK_HEIGHT;
    if (MARKS.events.shown && lane.data.group !== "lock") {
        painter.marks(lane.eventTimes, plainTile(EVENT_COLOUR), {top, width: 1, height: 4});
    }
    if (MARKS.cited.shown) {
        const shape = {top: lane.top + 1, width: 3, height: lane.height - 2};
        painter.marks(citedTimes.get(lane.number) || [], plainTile(THEME.alarm), shape);
    }
    painter.marks(
        matchTimes.get(lane.number) || [], plainTile(THEME.ink),
        {top: top - 2, width: 5, height: 7});
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
function paintSelection(context, view) {
    if (!view.selection || !view.selection.lane.shown) {
        return;
    }
    const {lane, event, span} = view.selection;
    const row = lane.rows.find((each) => each.has(span));
    context.strokeStyle = context.fillStyle = THEME.ink;
    if (row) {
        const [x, width] = extentOf(view, span);
        context.lineWidth = 2;
        context.strokeRect(x, lane.top + row.top, width, row.height);
    }
    if (event !== NONE) {
        const x = Math.floor(view.x(view.trace.events.time[event])) + 0.5;
        const bottom = lane.top + lane.height;
        context.beginPath();
        context.moveTo(x, bottom - 8);
        context.lineTo(x + 5, bottom);
        context.lineTo(x - 5, bottom);
        context.fill();
        context.globalAlpha = 0.3;
        context.fillRect(x - 0.5, view.scroller.scrollTop, 1, view.scroller.clientHeight);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
function paintCrash(context, view) {
    const {crash, length} = view.trace.data;
    if (crash && view.lanes[crash.lane].shown) {
        const {top, height} = view.lanes[crash.lane];
        const x = Math.round(view.x(length));
        const width = context.measureText(crash.outcome).width + 10;
        context.fillStyle = THEME.alarm;
        context.fillRect(x - 2, top, 5, height);
        context.fillRect(x - width, top, width, 14);
        context.fillStyle = THEME.ground;
        context.fillText(crash.outcome, x - width + 4, top + 7);
    }
}

/**
 * The figure is text above the picture, so that it is in sight wherever its two ends are.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
function paintMeasure(context, view) {
    const {trace, mark, measured} = view;
    const height = context.canvas.clientHeight;
    const ends = (measured || (mark === null ? [] : [mark]))
                     .map((time) => Math.max(-2, Math.min(view.width + 2, view.x(time))));
    context.fillStyle = THEME.accent;
    ends.forEach((x) => context.fillRect(Math.round(x) - 1, 0, 2, height));
    let text = mark === null ?
        "" :
        `Measuring from ${trace.formatTime(mark)}: select the other end, and press m`;
    if (measured) {
        const [from, to] = measured;
        text = `${trace.formatDuration(to - from)}, from ${trace.formatTime(from)} to ${
            trace.formatTime(to)} (z zooms to it)`;
        context.fillStyle = `${THEME.accent}28`;
        context.fillRect(ends[0], 0, ends[1] - ends[0], height);
    }
    byId("measure").textContent = text;
}
