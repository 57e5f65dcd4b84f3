// The mouse and touch on the canvases: drag to pan, wheel or pinch to zoom, shift-drag or a drag on
// the ruler to measure, hover to name, click to select.

import {lowerBound} from "./columns.js";
import {describeCrash, describeSpan} from "./details.js";
import {byId} from "./dom.js";
import {formatCount, NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./view.js").Selection} Selection */

/** In pixels: how far a click may miss, and how far it may move before it is a drag. */
const SLACK = 4;
const WHEEL_PIXELS_TO_DOUBLE = 200;
const PIXELS_A_LINE = 30;
const NARROWEST_PINCH = 20;
/** A pinch on a touch pad comes as small turns of the wheel with Ctrl. */
const TOUCH_PAD_SCALE = 3;

/** @type {Map<number, {x: number, isAlone: boolean}>} The pointers that are down on the lanes. */
const fingers = new Map();

/**
 * What is under the pointer: a span, or else an event nearby.
 * @param {View} view
 * @param {MouseEvent} pointer
 * @returns {Selection | null}
 */
function pick(view, {offsetX, offsetY}) {
    const y = offsetY + view.scroller.scrollTop;
    const lane = view.shownLanes.find((each) => y >= each.top && y < each.top + each.height);
    if (!lane) {
        return null;
    }
    const {trace} = view;
    const time = view.time(offsetX);
    const slack = SLACK * view.ticksPerPixel;
    const {crash, length} = trace.data;
    if (crash && crash.lane === lane.number && Math.abs(length - time) <= slack) {
        return {lane, event: NONE, span: NONE, isCrash: true};
    }
    const row =
        lane.rows.find(({top, height}) => y >= lane.top + top && y <= lane.top + top + height);
    const span = row ? row.spanAt(time, slack) : NONE;
    if (span !== NONE && trace.style(span).shown) {
        const {first, last} = trace.spans;
        return {lane, span, event: first[span] === NONE ? last[span] : first[span]};
    }
    const event = lane.eventNear(time);
    if (Math.abs(trace.events.time[event] - time) <= slack) {
        return {lane, event, span: trace.spanFrom(event)};
    }
    const lost = lane.data.cpu === NONE ? NONE : view.lanes[lane.data.cpu].lost.spanAt(time, slack);
    return {lane, event: NONE, span: lost};
}

/**
 * @param {View} view
 * @param {MouseEvent} pointer
 */
function describeAt(view, pointer) {
    const {trace} = view;
    const picked = pick(view, pointer);
    if (!picked) {
        return "";
    }
    const {lane: {counter}, event, span, isCrash} = picked;
    if (isCrash && trace.data.crash) {
        return describeCrash(trace.data.crash);
    }
    const lines = span === NONE ? [] : [describeSpan(trace, span)];
    if (event !== NONE) {
        lines.push(`${trace.path(event).id} ${trace.text(event)}`);
    }
    const sample = counter ? lowerBound(counter.times, view.time(pointer.offsetX)) - 1 : NONE;
    if (counter && sample !== NONE) {
        const what = picked.lane.data.group === "lock" ? "waiters" : picked.lane.data.name;
        lines.push(`${what}: ${formatCount(counter.values[sample])}`);
    }
    return lines.join("\n");
}

/**
 * @param {string} text
 * @param {MouseEvent} pointer
 */
function showTip(text, {clientX, clientY}) {
    const tip = byId("tip");
    tip.hidden = text === "";
    tip.textContent = text;
    tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${clientY + 16}px`;
}

/**
 * Follows a press until it is let go.
 * @param {PointerEvent} press
 * @param {(now: PointerEvent, before: PointerEvent) => void} drag
 * @param {() => void} click
 */
export function follow(press, drag, click = () => {}) {
    const target = /** @type {HTMLElement} */ (press.currentTarget);
    const listening = new AbortController();
    let before = press;
    /**
     * @type {(type: "pointermove" | "pointerup" | "pointercancel", act: (now: PointerEvent) =>
     *     void) => void}
     */
    const on = (type, act) => target.addEventListener(
        type, (now) => now.pointerId === press.pointerId && act(now), {signal: listening.signal});
    target.setPointerCapture(press.pointerId);
    on("pointermove", (now) => {
        const moved = Math.hypot(now.clientX - press.clientX, now.clientY - press.clientY);
        if (before !== press || moved > SLACK) {
            drag(now, before);
            before = now;
        }
    });
    on("pointercancel", () => listening.abort());
    on("pointerup", () => {
        listening.abort();
        if (before === press) {
            click();
        }
    });
}

/**
 * @param {View} view
 * @param {PointerEvent} press
 */
function measure(view, press) {
    const anchor = view.time(press.offsetX);
    follow(press, (now) => {
        const time = view.time(now.offsetX);
        view.mark = null;
        view.measured = [Math.min(anchor, time), Math.max(anchor, time)];
        view.notify("picture");
    });
}

/**
 * @param {View} view
 * @param {PointerEvent} press
 */
function panOrSelect(view, press) {
    const picked = pick(view, press);
    const finger = {x: press.offsetX, isAlone: true};
    fingers.set(press.pointerId, finger);
    fingers.forEach((each) => {
        each.isAlone = fingers.size === 1;
    });
    follow(press, (now, before) => {
        const [other] = [...fingers.values()].filter((each) => each !== finger);
        if (other) {
            // Each finger keeps the time that is under it.
            const apart = (/** @type {number} */ x) =>
                Math.max(Math.abs(x - other.x), NARROWEST_PINCH);
            view.zoom(apart(now.offsetX) / apart(finger.x), view.time(other.x));
        } else {
            view.pan(before.clientX - now.clientX);
            view.scroller.scrollTop += before.clientY - now.clientY;
        }
        finger.x = now.offsetX;
    }, () => finger.isAlone && view.select(picked));
}

/**
 * @param {View} view
 * @param {WheelEvent} wheel
 */
function turnWheel(view, wheel) {
    wheel.preventDefault();
    const pixel = wheel.ctrlKey ? TOUCH_PAD_SCALE : 1;
    const scale = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? pixel : PIXELS_A_LINE;
    if (wheel.shiftKey) {
        view.scroller.scrollTop += (wheel.deltaY || wheel.deltaX) * scale;
    } else if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) {
        view.pan(wheel.deltaX * scale);
    } else {
        view.zoom(2 ** (-wheel.deltaY * scale / WHEEL_PIXELS_TO_DOUBLE), view.time(wheel.offsetX));
    }
}

/** @param {View} view */
export function bindPointer(view) {
    const lanes = byId("lanes");
    lanes.onpointerdown = (press) => (press.shiftKey ? measure : panOrSelect)(view, press);
    lanes.onpointermove = (now) => showTip(now.buttons === 0 ? describeAt(view, now) : "", now);
    lanes.onlostpointercapture = ({pointerId}) => fingers.delete(pointerId);
    lanes.onpointerleave = (now) => showTip("", now);
    lanes.ondblclick = () => view.zoomToSelection();
    lanes.onwheel = byId("ruler").onwheel = (wheel) => turnWheel(view, wheel);
    byId("ruler").onpointerdown = (press) => measure(view, press);

    const centre = (/** @type {PointerEvent} */ {offsetX}) =>
        view.pan(view.x(offsetX / view.width * view.trace.length) - view.width / 2);
    byId("overview").onpointerdown = (press) => follow(press, centre, () => centre(press));
}
