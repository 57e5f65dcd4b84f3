// Finds events by anything that the page shows of them, or of the spans that they begin.

import {NONE} from "./trace.js";

/** @typedef {import("./trace.js").Trace} Trace */

/**
 * A word is found anywhere, and * and ? in it stand for any characters of a word, or for one. But a
 * value after = and a number after : must match whole, so that REQ=20 is not REQ=200.
 * @param {string} word
 * @returns {(text: string) => boolean}
 */
function matcherFor(word) {
    const parts = word.split("*").filter(Boolean).map(
        (part) => part.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replace(/\?/g, "."));
    if (/^\w+=/.test(word)) {
        parts[0] = `\\b${parts[0]}`;
    }
    if (/(=.*\w|:\d+)$/.test(word)) {
        parts[parts.length - 1] += "(?!\\w)";
    }
    // One after another, since a pattern with many stars could take for ever.
    const patterns = parts.map((part) => new RegExp(part, "gi"));
    const inOrder = (/** @type {string} */ text) => {
        let at = 0;
        return patterns.every((pattern) => {
            pattern.lastIndex = at;
            const isThere = pattern.test(text);
            at = pattern.lastIndex;
            return isThere;
        });
    };
    return (text) => inOrder(text) && (patterns.length < 2 || text.split(" ").some(inOrder));
}

/**
 * @param {Trace} trace
 * @param {PathData} path
 */
function textsOf(trace, {id, source, own, callers}) {
    const {title, code, line, firstLine} = trace.data.excerpts[own];
    const calls = callers.flatMap((caller) => caller ? [caller.text, ...caller.frames] : []);
    return [id, source, title, code[line - firstLine] || "", ...calls];
}

/**
 * Each distinct string is searched once, however many events share it.
 * @param {Trace} trace
 * @param {string} word
 * @returns {(event: number) => boolean}
 */
function wordTest(trace, word) {
    const {data, spans, accesses} = trace;
    const has = matcherFor(word);
    const inString = data.strings.map(has);
    const inLane = data.lanes.map((lane) => has(lane.name));
    const inPath = data.paths.map((path) => textsOf(trace, path).some(has));
    const inStyle = trace.styles.map((style) => has(style.title));
    const inLabel = new Uint8Array(trace.eventCount);
    spans.first.forEach((event, span) => {
        if (event !== NONE && (inString[spans.label[span]] || inStyle[spans.kind[span]])) {
            inLabel[event] = 1;
        }
    });
    accesses.event.forEach((event, row) => {
        inLabel[event] |= Number(inString[accesses.label[row]]);
    });
    const {text, thread, path} = trace.events;
    return (event) => inPath[path[event]] || inString[text[event]] || inLabel[event] === 1 ||
        (thread[event] !== NONE && inLane[thread[event]]);
}

/**
 * The events in which every word of the query is found, in either case.
 * @param {Trace} trace
 * @param {string} query
 */
export function findEvents(trace, query) {
    const tests = query.split(/\s+/).filter(Boolean).map((word) => wordTest(trace, word));
    const found = [];
    for (let event = 0; tests.length > 0 && event < trace.eventCount; event++) {
        if (tests.every((test) => test(event))) {
            found.push(event);
        }
    }
    return found;
}
