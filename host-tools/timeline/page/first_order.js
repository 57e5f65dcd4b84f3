// The order in which lanes first stand, so that the answer is on the first screen: the hottest
// locks, then the threads that met at them, then the other threads, the CPUs and the counters.

import {STYLES} from "./styles.js";
import {NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */
/** @typedef {import("./lanes.js").Lane} Lane */

const GROUP_ORDER = ["lock", "thread", "cpu", "counter"];
/** The lanes of other locks, and of those that nobody waited for, start hidden. */
const HOT_LOCKS_SHOWN = 3;

/**
 * The lanes of the threads that are in a finding or a crash, waited for that lock, or made another
 * wait.
 * @param {Trace} trace
 * @param {Lane | undefined} lock
 */
function threadsOfInterest(trace, lock) {
    const {spans, events} = trace;
    const lines =
        trace.data.findings.flatMap((finding) => [...finding.lines, ...finding.story.lines]);
    const lanes = new Set(lines.map(({event}) => events.thread[event]));
    lanes.add(trace.data.crash ? trace.data.crash.lane : NONE);
    for (let span = 0; lock && span < spans.lock.length; span++) {
        if (spans.lock[span] === lock.number && trace.style(span) === STYLES.wait) {
            lanes.add(spans.lane[span]);
            lanes.add(spans.cause[span] === NONE ? NONE : events.thread[spans.cause[span]]);
        }
    }
    return lanes;
}

/**
 * @param {Trace} trace
 * @param {Lane[]} lanes
 */
export function firstOrder(trace, lanes) {
    const {locks} = trace.data;
    const heat = (/** @type {Lane} */ {data}) =>
        locks.findIndex(({name, kind}) => name === data.name && kind === data.detail);
    const lockLanes = lanes.filter(({data}) => data.group === "lock");
    lockLanes.sort((a, b) => heat(a) - heat(b));
    lockLanes.forEach((lane, place) => {
        lane.shown = place < HOT_LOCKS_SHOWN && lane.counter !== null;
    });

    const ofInterest = threadsOfInterest(trace, lockLanes[0]);
    const tier = (/** @type {Lane} */ {number, data}) =>
        ofInterest.has(number) ? 0 : 1 + Number(data.name.startsWith("idle/"));
    const group = (/** @type {Lane} */ {data}) => GROUP_ORDER.indexOf(data.group);
    const others = lanes.filter(({data}) => data.group !== "lock");
    others.sort(
        (a, b) => group(a) - group(b) || tier(a) - tier(b) || a.data.thread - b.data.thread);
    return [...lockLanes, ...others];
}
