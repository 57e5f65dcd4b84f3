// What the analysis concluded: the findings, and what the trace
// could not show. A trace with gaps is never called clean without saying so.

import {byId, element, link} from "./dom.js";
import {stackItem} from "./excerpt.js";
import {findingsWithStories} from "./story.js";
import {NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */

const FILTER_NOTE = "It has only the events that pass ktrdump's filters, and the spans that they " +
    "begin or end. The lock table, the lock order and the findings are of the whole trace.";

/** @param {string} name */
export function openTab(name) {
    for (const tab of byId("tabs").querySelectorAll("button")) {
        tab.setAttribute("aria-pressed", String(tab.value === name));
        byId(tab.value).hidden = tab.value !== name;
    }
}

/**
 * Plain text if a filter left the event out.
 * @param {View} view
 * @param {string} text
 * @param {number} event
 */
export function momentLink(view, text, event) {
    return event === NONE ? text : link(text, () => view.showMoment(event));
}

/**
 * @param {string} title
 * @param {string[]} notes
 */
function notesPart(title, notes) {
    const list = element("ul", {}, ...notes.map((note) => element("li", {}, note)));
    return notes.length > 0 ? [element("h2", {}, title), list] : [];
}

/**
 * @param {View} view
 * @param {FindingData} finding
 */
function findingPart(view, {kind, summary, lines, stacks, advice}) {
    const list = element("ul");
    for (const {who, what, where, source, event} of lines) {
        const deed = momentLink(view, `${who} ${what}`, event);
        const place = element("span", {className: "path"}, source);
        list.append(
            element("li", {}, deed, place, element("span", {className: "path faint"}, where)));
    }
    list.append(...stacks.map(stackItem));
    return element(
        "article", {}, element("h2", {}, `${kind}: ${summary}`), list, element("p", {}, advice));
}

/** @param {View} view */
export function showFindings(view) {
    const {findings, unproven, checkNotes, lockNotes, damageNotes, filtered} = view.trace.data;
    const parts = findings.map((finding) => findingPart(view, finding));
    if (findings.length === 0) {
        parts.push(element(
            "p", {},
            checkNotes.length + damageNotes.length === 0 ?
                "No findings." :
                "No findings in what the trace shows, which is not everything."));
    }
    if (unproven.length > 0) {
        parts.push(
            element("h2", {}, "Not findings: the missing events might explain these"),
            element(
                "div", {className: "unproven"},
                ...unproven.map((each) => findingPart(view, each))));
    }
    parts.push(
        ...notesPart("Damage", damageNotes),
        ...notesPart("What the checks could not know", checkNotes),
        ...notesPart("What the lock table could not know", lockNotes),
        ...notesPart("What the timeline leaves out", filtered ? [FILTER_NOTE] : []));
    byId("findings").replaceChildren(...parts);
    byId("findings-tab").textContent = `Findings (${findings.length})`;
    const hasStory = findingsWithStories(view).length > 0;
    openTab(hasStory ? "story" : findings.length > 0 ? "findings" : "locks");
}
