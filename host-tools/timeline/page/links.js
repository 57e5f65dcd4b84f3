// The events that explain another, or follow from it. The first is the one that most often matters:
// from a wait to its holder, and from a call down towards the disk.

import {STYLES} from "./styles.js";
import {NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */
/** @typedef {{role: string, event: number}} Linked */

/**
 * @param {Trace} trace
 * @param {number} event
 */
function* linkedByWakeups({wakeups: {event: waker, resumed}}, event) {
    for (let wakeup = 0; wakeup < waker.length; wakeup++) {
        if (waker[wakeup] === event) {
            yield {role: "the woken thread runs", event: resumed[wakeup]};
        } else if (resumed[wakeup] === event) {
            yield {role: "woken by", event: waker[wakeup]};
        }
    }
}

/**
 * @param {Trace} trace
 * @param {number} event
 */
function* linkedAsParts(trace, event) {
    const {first, parent} = trace.spans;
    for (let span = parent.indexOf(event); span !== NONE; span = parent.indexOf(event, span + 1)) {
        yield {role: `its ${trace.style(span).title}`, event: first[span]};
    }
}

/**
 * @param {Trace} trace
 * @param {number} event
 */
function* linkedBySpans(trace, event) {
    const {first, last, cause, parent} = trace.spans;
    for (let span = 0; span < first.length; span++) {
        const involved = first[span] === event || last[span] === event || cause[span] === event;
        if (!involved || !["lock", "call"].includes(trace.style(span).band)) {
            continue;
        }
        const style = trace.style(span);
        const isCall = style.band === "call";
        const what = isCall ? style.title : style === STYLES.wait ? "wait" : "hold";
        if (cause[span] === event) {
            yield {role: isCall ? "it ends the disk request" : "made to wait", event: first[span]};
        } else if (first[span] === event) {
            yield {
                role: isCall ? "the interrupt that ends it" : "its main holder",
                event: cause[span]
            };
            yield {role: `the ${what} ends`, event: last[span]};
            yield {role: "part of", event: parent[span]};
        } else {
            yield {role: `the ${what} began`, event: first[span]};
        }
    }
}

/**
 * @param {Trace} trace
 * @param {number} event
 * @returns {Linked[]}
 */
export function linkedTo(trace, event) {
    return [linkedAsParts, linkedByWakeups, linkedBySpans]
        .flatMap((find) => [...find(trace, event)])
        .filter((other) => other.event !== NONE && other.event !== event);
}
