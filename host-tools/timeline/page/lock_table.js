// The lock table: `ktrdump --locks`, sortable, with each lock's call paths folded under it. The
// longest wait and hold lead to their moments in the timeline.

import {byId, element, link} from "./dom.js";
import {formatCount, NONE} from "./trace.js";

/** @typedef {import("./view.js").View} View */
/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(lock: FiguresData) => number} value
 * @property {"wait" | "hold"} [of] Set for a time.
 * @property {keyof DurationsData} [statistic]
 */

/**
 * @param {"wait" | "hold"} of
 * @returns {TableColumn[]}
 */
function timeColumns(of) {
    return /** @type {const} */ (["total", "median", "p99", "longest"])
        .map((statistic) => ({
                 title: statistic === "total" ? `total ${of}` : statistic,
                 value: ({[of]: durations}) => durations ? durations[statistic] : NONE,
                 of,
                 statistic,
             }));
}

/** @type {TableColumn[]} */
const COLUMNS = [
    {title: "taken", value: (lock) => lock.acquisitions},
    {title: "contended", value: (lock) => lock.contentions},
    ...timeColumns("wait"),
    ...timeColumns("hold"),
];
const TOTAL_WAIT = COLUMNS[2];

export class LockTable {
    /** @param {View} view */
    constructor(view) {
        this.view = view;
        this.locks = view.trace.data.locks;
        this.sortedBy = TOTAL_WAIT;
        /** @type {Set<LockData>} */
        this.unfolded = new Set();
        this.hottest = this.locks.reduce((most, lock) => Math.max(most, TOTAL_WAIT.value(lock)), 1);
    }

    /** @param {string} focusId The control to give the focus back to. */
    show(focusId = "") {
        const head = element(
            "tr", {}, element("th", {}, "lock"),
            ...COLUMNS.map((column, place) => this.heading(column, place)),
            element("th", {}, "waited for"));
        const body = element("tbody");
        for (const lock of this.sorted(this.locks)) {
            body.append(this.row(lock, this.foldButton(lock)));
            for (const path of this.unfolded.has(lock) ? this.sorted(lock.paths) : []) {
                const source = element("div", {className: "path faint"}, path.source || "");
                const callers = element("span", {className: "path"}, path.name);
                body.append(this.row(path, element("div", {}, callers, source)));
            }
        }
        byId("locks").replaceChildren(
            this.locks.length > 0 ?
                element("table", {}, element("thead", {}, head), body) :
                element("p", {className: "faint"}, "The trace has no lock events."));
        if (focusId !== "") {
            byId(focusId).focus();
        }
    }

    /**
     * @template {FiguresData} Figures
     * @param {Figures[]} locks
     */
    sorted(locks) {
        return [...locks].sort((a, b) => this.sortedBy.value(b) - this.sortedBy.value(a));
    }

    /**
     * @param {TableColumn} column
     * @param {number} place
     */
    heading(column, place) {
        const id = `sort-${place}`;
        const onclick = () => {
            this.sortedBy = column;
            this.show(id);
        };
        const sorted = column === this.sortedBy;
        const title = column.of ? `Sort by ${column.statistic} ${column.of}` : "Sort by this";
        return element(
            "th", {ariaSort: sorted ? "descending" : "none"},
            element("button", {id, onclick, title}, column.title + (sorted ? " ▾" : "")));
    }

    /** @param {LockData} lock */
    foldButton(lock) {
        const id = `fold-${this.locks.indexOf(lock)}`;
        const open = this.unfolded.has(lock);
        const onclick = () => {
            this.unfolded[open ? "delete" : "add"](lock);
            this.show(id);
        };
        return element(
            "button", {id, onclick, ariaExpanded: String(open), title: "Call paths"},
            open ? "▾ " : "▸ ", element("b", {}, lock.name),
            element("span", {className: "faint"}, ` ${lock.kind}`));
    }

    /**
     * @param {FiguresData} lock
     * @param {HTMLElement} name
     */
    row(lock, name) {
        const {view} = this;
        const others = view.trace.holdersOf(lock.wait ? lock.wait.event : NONE).length - 1;
        const holder = lock.blocker === NONE ?
            "" :
            link(
                view.trace.threadName(lock.blocker), () => view.showMoment(lock.blocker),
                "Show the hold that covered the most of the longest wait");
        return element(
            "tr", {}, element("td", {}, name), ...COLUMNS.map((column) => this.cell(lock, column)),
            element("td", {}, holder, others > 0 ? ` and ${others} more` : ""));
    }

    /**
     * @param {FiguresData} lock
     * @param {TableColumn} column
     */
    cell(lock, column) {
        const value = column.value(lock);
        const durations = column.of && lock[column.of];
        if (!durations) {
            return element("td", {}, column.of ? "-" : formatCount(value));
        }
        const text = this.view.trace.formatNanoseconds(value);
        if (column.statistic === "longest" && durations.event !== NONE) {
            const show = () => this.view.showMoment(durations.event);
            return element("td", {}, link(text, show, `Show the longest ${column.of}`));
        }
        const cell = element("td", {}, text);
        if (column === TOTAL_WAIT) {
            cell.className = "heat";
            cell.style.backgroundSize = `${100 * value / this.hottest}% 70%`;
        }
        return cell;
    }
}
