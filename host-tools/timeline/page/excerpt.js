// A few lines of source, with the one that matters marked, and chains of calls.

import {element} from "./dom.js";

/** @param {ExcerptData} excerpt */
export function excerptPart({title, line, firstLine, code, whyNone}) {
    // What all the lines have in common would only push them out of a narrow panel.
    const indent =
        Math.min(...code.map((text) => text.trim() === "" ? Infinity : text.search(/\S/)));
    const rows = code.map(
        (text, at) => element(
            firstLine + at === line ? "mark" : "div", {},
            element("span", {className: "faint"}, `${firstLine + at} `.padStart(5)),
            text.slice(indent)));
    return element(
        "figure", {className: "excerpt"}, element("figcaption", {}, title),
        code.length > 0 ? element("pre", {}, ...rows) :
                          element("p", {className: "faint"}, whyNone));
}

/** @param {StackData} stack */
export function stackItem({heading, frames}) {
    return element(
        "li", {}, heading, ...frames.map((frame) => element("div", {className: "path"}, frame)));
}
