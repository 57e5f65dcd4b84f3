// The list of the places where events are lost. Each leads to its stretch on its CPU's lane.

import {byId, element, link} from "./dom.js";
import {formatCount} from "./trace.js";

/** @typedef {import("./view.js").View} View */

const GAPS_AT_ONCE = 500;

/**
 * @param {View} view
 * @param {number} span
 */
function gapRow(view, span) {
    const {trace} = view;
    const {start, length, lane} = trace.spans;
    const cells = [
        trace.data.lanes[lane[span]].name,
        formatCount(parseInt(trace.label(span), 10)),
        link(trace.formatTime(start[span]), () => view.showSpan(span), "Show this gap"),
        trace.formatDuration(length[span]),
    ];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

/** @param {View} view */
export function showGaps(view) {
    const gaps = view.lanes.flatMap((lane) => lane.lost.spans).sort((a, b) => a - b);
    const headings =
        ["where", "events lost", "after", "within"].map((text) => element("th", {}, text));
    const body = element("tbody");
    const addRows = () => {
        const listed = body.rows.length;
        body.append(...gaps.slice(listed, listed + GAPS_AT_ONCE).map((span) => gapRow(view, span)));
        more.hidden = body.rows.length === gaps.length;
    };
    const more = link("List more", addRows);
    addRows();
    byId("gaps").replaceChildren(
        element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body), more);
    Object.assign(
        byId("gaps-tab"),
        {hidden: gaps.length === 0, textContent: `Gaps (${formatCount(gaps.length)})`});
}
