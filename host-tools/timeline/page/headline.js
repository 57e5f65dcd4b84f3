// The page's title, and the line above the picture: a finding or a crash first, then the hottest
// lock, then whatever limits what the trace can tell.

import {describeCrash} from "./details.js";
import {byId, element} from "./dom.js";
import {momentLink, openTab} from "./findings.js";
import {NONE, plural} from "./trace.js";

/** @typedef {import("./view.js").View} View */

const LONGEST_TITLE = 120;

/** @param {View} view */
function hottestLock(view) {
    const {trace} = view;
    const [lock] = trace.data.locks;
    if (!lock || !lock.wait) {
        return [
            lock ? "The trace shows no finished wait for a lock." : "The trace has no lock events."
        ];
    }
    const {count, total, longest, event} = lock.wait;
    const holders = trace.holdersOf(event).length;
    const one = lock.blocker === NONE ? "" : ` for ${trace.threadName(lock.blocker)}`;
    const waiter = event === NONE ? "a thread" : trace.threadName(event);
    const story = `${waiter} waited ${trace.formatNanoseconds(longest)}${
        holders > 0 ? ` behind ${holders} holders` :
            event === NONE ? "" :
                             one}`;
    return [
        "Hottest lock: ",
        element("b", {}, lock.name),
        `, ${plural(count, "wait")}, ${trace.formatNanoseconds(total)} in all. Longest: `,
        momentLink(view, story, event),
    ];
}

/**
 * A finding with no line of its own is what the crash came to.
 * @param {View} view
 */
function leadParts(view) {
    const {findings: [finding], crash} = view.trace.data;
    const parts = [];
    if (finding) {
        const event = Math.max(NONE, ...finding.lines.map((line) => line.event));
        const onclick = () => {
            openTab("findings");
            event === NONE ? view.showCrash() : view.showMoment(event);
        };
        parts.push(element("button", {id: "lead", onclick}, `${finding.kind}: ${finding.summary}`));
    }
    if (crash) {
        const text = describeCrash(finding ? {...crash, reason: ""} : crash);
        parts.push(element("button", {id: "crash", onclick: () => view.showCrash()}, text));
    }
    return parts;
}

/** @param {BootData} data */
function showTitle({commands}) {
    const all = commands.flatMap((line) => line.split(/[;\n]/)).map((each) => each.trim());
    const text = all.filter((each) => !/^(poweroff|schedule .*|)$/.test(each)).join("; ");
    const title = text.length > LONGEST_TITLE ? `${text.slice(0, LONGEST_TITLE)}…` : text;
    document.title = title === "" ? "Darter timeline" : `${title} – Darter timeline`;
    Object.assign(byId("title"), {textContent: title || "Darter timeline", title: text});
}

/**
 * @param {View} view
 * @param {BootData[]} boots
 * @param {(boot: number) => View} turnTo
 */
export function showHeadline(view, boots, turnTo) {
    const {data} = view.trace;
    const {findings, checkNotes, lockNotes, damageNotes, filtered, lost} = data;
    /** @type {(className: string, text: string, onclick?: () => void) => void} */
    const addChip = (className, text, onclick = () => openTab("findings")) =>
        byId("headline").append(element("button", {className, onclick}, text));
    const leads = leadParts(view);
    // Beside a finding or a crash, it is not worth saying that no lock was waited for.
    const tellsOfLocks = leads.length === 0 || Boolean(data.locks[0] && data.locks[0].wait);
    byId("headline")
        .replaceChildren(
            ...leads, ...(tellsOfLocks ? [element("span", {}, ...hottestLock(view))] : []));
    if (findings.length > 0) {
        addChip("chip fault", `⚠ ${plural(findings.length, "finding")}`);
    }
    boots.forEach((other, boot) => {
        if (other !== data && other.crash) {
            addChip(
                "chip fault", `In boot ${boot + 1}, ${other.crash.outcome}`,
                () => turnTo(boot).showCrash());
        } else if (other !== data && other.findings.length > 0) {
            addChip(
                "chip fault", `In boot ${boot + 1}, ${plural(other.findings.length, "finding")}`,
                () => turnTo(boot));
        }
    });
    if (damageNotes.length > 0) {
        addChip("chip", "Damaged capture");
    }
    if (lost > 0) {
        addChip("chip", `${plural(lost, "event")} lost`, () => openTab("gaps"));
    }
    if (checkNotes.length > 0 || lockNotes.length > 0 || filtered) {
        addChip("chip", "What this trace cannot tell");
    }
    showTitle(data);
}
