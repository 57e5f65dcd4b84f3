// The panel that explains the selection: the span, the user's own source, the way to the linked
// events, and the event with both callers.

import {byId, element, link} from "./dom.js";
import {excerptPart, stackItem} from "./excerpt.js";
import {linkedTo} from "./links.js";
import {STYLES} from "./styles.js";
import {CUT_END, CUT_START, formatCount, NEVER_ENDED, NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./dom.js").Child} Child */

const MAX_LINKS = 12;
const MAX_HOLDERS = 4;

/**
 * @param {Trace} trace
 * @param {number} wait
 */
function describeHolders(trace, wait) {
    const {first, cause} = trace.spans;
    const holders = trace.holdersOf(first[wait]);
    if (holders.length === 0) {
        return cause[wait] === NONE ?
            "; the trace does not show its holder" :
            `, held ${first[wait] === NONE ? "longest " : ""}by ${trace.threadName(cause[wait])}`;
    }
    const shares = holders.slice(0, MAX_HOLDERS)
                       .map(({name, length}) => `${name} for ${trace.formatDuration(length)}`);
    return `, behind ${holders.length} holders: ${shares.join(", ")}${
        holders.length > MAX_HOLDERS ? ", and others" : ""}`;
}

/** @param {CrashData} crash */
export function describeCrash({outcome, reason}) {
    const asked = reason === "non-maskable interrupt" ? ", as a time-out or Ctrl-\\ sends" : "";
    return `${outcome[0].toUpperCase()}${outcome.slice(1)}${
        reason === "" ? "." : `: ${reason}${asked}`}`;
}

/**
 * @param {Trace} trace
 * @param {number} span
 */
export function describeSpan(trace, span) {
    const {lane, length, cut} = trace.spans;
    const style = trace.style(span);
    const who = trace.data.lanes[lane[span]].name;
    const label = trace.label(span);
    const time = (cut[span] === 0 ? "" : "at least ") + trace.formatDuration(length[span]);
    if (style === STYLES.lost) {
        return `${who}: ${label}, somewhere in this stretch`;
    }
    if (style === STYLES.wait && cut[span] & NEVER_ENDED) {
        const lasted = length[span] > 0 ?
            `it had waited ${trace.formatDuration(length[span])} when the trace ended` :
            "the trace ends as it begins to wait";
        return `${who} never got ${label}${describeHolders(trace, span)}; ${lasted}`;
    }
    if (style === STYLES.wait) {
        return `${who} waits ${time} for ${label}${describeHolders(trace, span)}`;
    }
    if (style.band === "lock") {
        return `${who} ${style === STYLES.shared ? "shares" : "holds"} ${label} for ${time}`;
    }
    return `${who}: ${style.title}${label === "" ? "" : ` (${label})`} for ${time}`;
}

/**
 * @param {Trace} trace
 * @param {number} span
 */
function spanPart(trace, span) {
    const cut = trace.spans.cut[span];
    const isOpen = cut & NEVER_ENDED;
    const unknown =
        [cut & CUT_START ? "start" : "", cut & CUT_END && !isOpen ? "end" : ""].filter(Boolean);
    const parts = [element("h2", {}, describeSpan(trace, span))];
    if (isOpen && trace.style(span) !== STYLES.wait) {
        parts.push(
            element("p", {className: "faint"}, "It was still going on when the trace ended."));
    }
    if (unknown.length > 0) {
        parts.push(element(
            "p", {className: "faint"}, `The trace does not show its ${unknown.join(" or its ")}.`));
    }
    return parts;
}

/**
 * @param {CallerData | null} caller
 * @returns {Child[]}
 */
function callerPart(caller) {
    if (!caller) {
        return ["-"];
    }
    return [
        caller.text, ...caller.frames.map((frame) => element("span", {className: "frame"}, frame))
    ];
}

/**
 * @param {Trace} trace
 * @param {number} event
 */
function eventPart(trace, event) {
    const {id, source, callers} = trace.path(event);
    const {time, cpu, index} = trace.events;
    const timestamp = BigInt(trace.data.origin) + BigInt(time[event]);
    /** @type {[string, Child[]][]} */
    const fields = [
        ["event", [element("b", {}, id), ` ${trace.text(event)}`]],
        ["source", [source]],
        ["caller1", callerPart(callers[0])],
        ["caller2", callerPart(callers[1])],
        ["thread", [`${trace.threadName(event)}, CPU ${cpu[event]}, index ${index[event]}`]],
        ["time", [`${trace.formatTime(time[event])}, timestamp ${timestamp}`]],
    ];
    return element(
        "dl", {},
        ...fields.flatMap(
            ([name, value]) => [element("dt", {}, name), element("dd", {}, ...value)]));
}

/**
 * @param {View} view
 * @param {number} event
 */
function linksPart(view, event) {
    const {trace} = view;
    const linked = linkedTo(trace, event);
    const items = linked.slice(0, MAX_LINKS).map(({role, event: other}) => {
        const text = `${trace.path(other).id} in ${trace.threadName(other)}`;
        return element(
            "li", {}, `${role}: `, link(text, () => view.goTo(other)),
            element("span", {className: "faint"}, ` ${trace.path(other).own.replace(/.*\//, "")}`));
    });
    if (linked.length > MAX_LINKS) {
        items.push(element("li", {}, `and ${formatCount(linked.length - MAX_LINKS)} more`));
    }
    return element("ul", {id: "links"}, ...items);
}

/** @param {CrashData} crash */
function crashParts(crash) {
    return [
        element("h2", {}, describeCrash(crash)),
        ...(crash.excerpt ? [excerptPart(crash.excerpt)] : []),
        crash.stacks.length > 0 ?
            element("ul", {}, ...crash.stacks.map(stackItem)) :
            element("p", {className: "faint"}, "The capture does not have the kernel's report."),
    ];
}

/** @param {View} view */
export function showDetails(view) {
    const {trace, selection} = view;
    const {event, span, isCrash} = selection || {event: NONE, span: NONE, isCrash: false};
    const {crash, excerpts} = trace.data;
    const parts = [
        ...(isCrash && crash ? crashParts(crash) : []),
        ...(span === NONE ? [] : spanPart(trace, span)),
        ...(event === NONE ? [] :
                             [
                                 excerptPart(excerpts[trace.path(event).own]),
                                 linksPart(view, event), eventPart(trace, event)
                             ]),
    ];
    const hint =
        "Click a bar or a tick, or press ↓ and then n, to see its callers and source line.";
    const hadFocus = byId("details").contains(document.activeElement);
    byId("details").replaceChildren(
        ...(parts.length > 0 ? parts : [element("p", {className: "faint"}, hint)]));
    byId("details").scrollTop = 0;
    if (hadFocus) {
        byId("details").focus();
    }
}
