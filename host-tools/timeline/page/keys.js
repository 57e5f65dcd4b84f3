// The keyboard. Whatever the pointer can do has a key here, or a control that Tab reaches. The help
// is made from this table.

import {byId, element, inputById} from "./dom.js";
import {linkedTo} from "./links.js";
import {NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {{keys: string[], does: string, run: (view: View) => void}} Binding */

const PAN_SHARE = 0.15;
export const ZOOM_STEP = 2;

/** @type {Binding[]} */
const BINDINGS = [
    {keys: ["+", "=", "w"], does: "zoom in", run: (view) => view.zoom(ZOOM_STEP)},
    {keys: ["-", "s"], does: "zoom out", run: (view) => view.zoom(1 / ZOOM_STEP)},
    {keys: ["ArrowLeft", "a"], does: "pan left", run: (view) => view.pan(-view.width * PAN_SHARE)},
    {keys: ["ArrowRight", "d"], does: "pan right", run: (view) => view.pan(view.width * PAN_SHARE)},
    {keys: ["0"], does: "show the whole trace", run: (view) => view.fit()},
    {keys: ["z"], does: "zoom to the selection", run: (view) => view.zoomToSelection()},
    {keys: ["ArrowUp"], does: "select the lane above", run: (view) => view.stepLane(-1)},
    {keys: ["ArrowDown"], does: "select the lane below", run: (view) => view.stepLane(1)},
    {keys: ["p"], does: "previous event in the lane", run: (view) => view.step(-1)},
    {keys: ["n"], does: "next event in the lane", run: (view) => view.step(1)},
    {keys: ["l"], does: "follow the event's first link", run: followLink},
    {keys: ["m"], does: "measure from this event to the next one marked", run: markForMeasure},
    {keys: ["["], does: "move the lane up", run: (view) => moveSelectedLane(view, -1)},
    {keys: ["]"], does: "move the lane down", run: (view) => moveSelectedLane(view, 1)},
    {keys: ["h"], does: "hide the lane", run: hideSelectedLane},
    {keys: ["H"], does: "show every lane", run: (view) => view.showLanes(view.lanes, true)},
    {keys: ["/"], does: "search; Enter and Shift+Enter go through the matches", run: focusSearch},
    {keys: ["Escape"], does: "select nothing, and stop measuring", run: selectNothing},
    {keys: ["?"], does: "this help", run: showHelp},
];

/** @param {View} view */
function followLink(view) {
    if (view.selection && view.selection.event !== NONE) {
        const [first] = linkedTo(view.trace, view.selection.event);
        view.goTo(first ? first.event : NONE);
    }
}

/** @param {View} view */
function markForMeasure(view) {
    if (!view.markSelection()) {
        byId("measure").textContent = "Select an event first: m measures between two.";
    }
}

/** @param {View} view */
function selectNothing(view) {
    view.mark = null;
    view.select(null);
}

/**
 * @param {View} view
 * @param {1 | -1} direction
 */
function moveSelectedLane(view, direction) {
    if (view.selection) {
        const lanes = view.shownLanes;
        view.moveLane(view.selection.lane, lanes[lanes.indexOf(view.selection.lane) + direction]);
    }
}

/** @param {View} view */
function hideSelectedLane(view) {
    if (view.selection) {
        const {lane} = view.selection;
        view.stepLane(lane === view.shownLanes.pop() ? -1 : 1);
        view.showLanes([lane], false);
    }
}

function focusSearch() {
    inputById("search").focus();
    inputById("search").select();
}

export function showHelp() {
    const keysOf = (/** @type {Binding} */ {keys}) =>
        keys.map((key) => element("kbd", {}, key.replace("Arrow", "")));
    byId("keys").replaceChildren(...BINDINGS.flatMap(
        (binding) => [element("dt", {}, ...keysOf(binding)), element("dd", {}, binding.does)]));
    /** @type {HTMLDialogElement} */ (byId("help")).showModal();
}

/** @param {View} view */
export function bindKeys(view) {
    document.onkeydown = (press) => {
        const typing = press.target instanceof HTMLElement &&
            press.target.closest("input[type=search], select, dialog, [role=separator]");
        // AltGr, which some layouts need for brackets, comes as Ctrl with Alt.
        const browsers = press.metaKey || press.ctrlKey !== press.altKey;
        const binding = BINDINGS.find(({keys}) => keys.includes(press.key));
        if (binding && !typing && !browsers) {
            press.preventDefault();
            binding.run(view);
        }
    };
}
