// The address holds the moment that is on the screen, after its #, so that a reload, Back and a
// link that is sent all come to that moment.

import {byId, inputById} from "./dom.js";
import {openTab} from "./findings.js";
import {NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */

/** A held key or a drag makes many changes, and a browser allows only so many new addresses. */
const SETTLING_MS = 60;
/** Changes of the range that come this close together are one step for Back. */
const ONE_STEP_MS = 700;

const visit = {
    timer: 0,
    time: 0
};

/** @param {View} view */
function fieldsOf({trace, from, to, selection, query}) {
    const fields = new URLSearchParams(
        {boot: `${trace.data.number + 1}`, from: from.toFixed(1), to: to.toFixed(1)});
    if (selection) {
        const {lane, event, span, isCrash} = selection;
        fields.set("select", isCrash ? "crash" : `${lane.number}_${event}_${span}`);
    }
    if (query !== "") {
        fields.set("search", query);
    }
    const tab = byId("tabs").querySelector("[aria-pressed=true]");
    fields.set("tab", tab instanceof HTMLButtonElement ? tab.value : "");
    return fields;
}

export function addressFields() { return new URLSearchParams(location.hash.slice(1)); }

/**
 * Replaces the address at once, with no new step for Back.
 * @param {View} view
 */
export function settleAddress(view) {
    clearTimeout(visit.timer);
    history.replaceState(null, "", `#${fieldsOf(view)}`);
}

/** @param {View} view */
export function updateAddress(view) {
    clearTimeout(visit.timer);
    visit.timer = setTimeout(() => {
        const [fields, old] = [fieldsOf(view), addressFields()];
        if (`${fields}` === `${old}`) {
            return;
        }
        const isNewStep = performance.now() > visit.time + ONE_STEP_MS ||
            ["boot", "select"].some((name) => fields.get(name) !== old.get(name));
        history[isNewStep ? "pushState" : "replaceState"](null, "", `#${fields}`);
        visit.time = performance.now();
    }, SETTLING_MS);
}

/**
 * An address may be cut short, or be another trace's. What makes no sense here is left out.
 * @param {View} view Of the address's boot.
 */
export function followAddress(view) {
    const {trace} = view;
    const fields = addressFields();
    inputById("search").value = fields.get("search") || "";
    view.search(inputById("search").value);

    const [lane, event, span] =
        (fields.get("select") || "").split("_").map((text) => parseInt(text, 10));
    if (fields.get("select") === "crash") {
        view.showCrash();
    } else if (
        view.lanes[lane] && event >= NONE && event < trace.eventCount && span >= NONE &&
        span < trace.spans.lane.length) {
        view.select({lane: view.lanes[lane], event, span});
        view.scrollTo(view.lanes[lane]);
    } else {
        view.select(null);
    }
    const [from, to] = ["from", "to"].map((name) => parseFloat(fields.get(name) || ""));
    if (from < to && Number.isFinite(to - from)) {
        view.setRange(from, to);
    }
    for (const tab of byId("tabs").querySelectorAll("button")) {
        if (tab.value === fields.get("tab") && !tab.hidden) {
            openTab(tab.value);
        }
    }
    visit.time = -Infinity;
}
