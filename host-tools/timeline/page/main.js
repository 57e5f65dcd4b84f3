// Starts the page: reads the boots that ktrdump put into it, shows one, and redraws what a change
// of the view touches.

import {addressFields, followAddress, settleAddress, updateAddress} from "./address.js";
import {lowerBound} from "./columns.js";
import {showDetails} from "./details.js";
import {bindDividers} from "./dividers.js";
import {byId, element, inputById} from "./dom.js";
import {openTab, showFindings} from "./findings.js";
import {showGaps} from "./gaps.js";
import {showHeadline} from "./headline.js";
import {bindKeys, showHelp, ZOOM_STEP} from "./keys.js";
import {markSelectedLane, showLaneChooser, showLaneLabels} from "./lane_list.js";
import {showColours, showLegend} from "./legend.js";
import {LockTable} from "./lock_table.js";
import {showOrderGraph} from "./order_graph.js";
import {paint} from "./paint.js";
import {bindPointer} from "./pointer.js";
import {markSelectedStep, openOnStory, showStories} from "./story.js";
import {readTheme} from "./styles.js";
import {formatCount, NONE, plural, Trace} from "./trace.js";
import {View} from "./view.js";

/** Typing pauses this long before a search starts, since one may read a million events. */
const SEARCH_DELAY_MS = 150;

let nextFrame = 0;

/** @param {View} view */
function showMatchCount({matches, selection}) {
    const event = selection ? selection.event : NONE;
    const at = lowerBound(matches, event);
    const place = matches[at] === event ? `${formatCount(at + 1)} of ` : "";
    byId("matches").textContent =
        inputById("search").value.trim() === "" ? "" : place + plural(matches.length, "event");
}

/** @param {View} view */
function bindSearch(view) {
    const input = inputById("search");
    let timer = 0;
    const search = () => {
        clearTimeout(timer);
        if (input.value !== view.query) {
            view.search(input.value);
        }
    };
    input.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(search, SEARCH_DELAY_MS);
    };
    input.onkeydown = (press) => {
        if (press.key === "Enter") {
            search();
            view.stepMatch(press.shiftKey ? -1 : 1);
        } else if (press.key === "Escape") {
            press.preventDefault();
            view.scroller.focus();
        }
    };
    search();
}

/** @param {View} view */
function bindButtons(view) {
    byId("zoom-in").onclick = () => view.zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => view.zoom(1 / ZOOM_STEP);
    byId("fit").onclick = () => view.fit();
    byId("previous").onclick = () => view.step(-1);
    byId("next").onclick = () => view.step(1);
    byId("zoom-to").onclick = () => view.zoomToSelection();
    byId("show-help").onclick = showHelp;
    for (const tab of byId("tabs").querySelectorAll("button")) {
        tab.onclick = () => openTab(tab.value);
    }
}

/**
 * A view that keeps the page up to date, and draws at most once a frame.
 * @param {Trace} trace
 */
function makeView(trace) {
    /** @type {View} */
    const view = new View(trace, (change) => {
        if (change === "lanes") {
            showLaneLabels(view);
        } else if (change === "selection") {
            showDetails(view);
            markSelectedLane(view);
            markSelectedStep(view);
            showMatchCount(view);
        }
        updateAddress(view);
        cancelAnimationFrame(nextFrame);
        nextFrame = requestAnimationFrame(() => paint(view));
    });
    return view;
}

/** @param {BootData} data */
function showBoot(data) {
    const trace = new Trace(data);
    const view = makeView(trace);
    byId("summary").textContent = `${data.machine} · ${plural(trace.eventCount, "event")} · ${
        trace.formatDuration(trace.length)}`;
    showLaneChooser(view);
    showLegend(view);
    showColours(view);
    new LockTable(view).show();
    showOrderGraph(view);
    showStories(view);
    showGaps(view);
    showFindings(view);
    view.layOut();
    view.select(null);
    if (data.filtered && trace.eventCount > 0) {
        view.setRange(trace.events.time[0], trace.events.time[trace.eventCount - 1]);
    }
    openOnStory(view);
    if (!view.selection && data.crash) {
        view.select({lane: view.lanes[data.crash.lane], event: NONE, span: NONE, isCrash: true});
    }
    [bindPointer, bindKeys, bindSearch, bindButtons].forEach((bind) => bind(view));
    view.scroller.onscroll = () => view.notify("picture");
    return view;
}

/** @param {BootData} data */
function bootTitle({number, findings, crash}) {
    const news = findings.length > 0 ? plural(findings.length, "finding") : crash && crash.outcome;
    return `Boot ${number + 1}${news ? `: ${news}` : ""}`;
}

function start() {
    /** @type {BootData[]} */
    const boots = JSON.parse(byId("trace").textContent || "");
    const chooser = /** @type {HTMLSelectElement} */ (byId("boot"));
    chooser.hidden = boots.length === 1;
    chooser.append(...boots.map((boot) => element("option", {}, bootTitle(boot))));

    /** @type {View} */
    let view;
    const turnTo = (/** @type {number} */ boot) => {
        chooser.selectedIndex = boot;
        view = showBoot(boots[boot]);
        showHeadline(view, boots, turnTo);
        return view;
    };
    const arrive = () => {
        const number = Number(addressFields().get("boot")) - 1;
        const boot = Math.max(0, boots.findIndex((each) => each.number === number));
        if (!view || view.trace.data !== boots[boot]) {
            turnTo(boot);
        }
        if (addressFields().has("boot")) {
            followAddress(view);
        }
        settleAddress(view);
    };
    readTheme();
    arrive();
    onhashchange = arrive;
    chooser.onchange = () => turnTo(chooser.selectedIndex);
    document.onclick = () => updateAddress(view);  // any click may open a tab
    bindDividers();
    matchMedia("(prefers-color-scheme: dark)").onchange = () => {
        readTheme();
        paint(view);
    };
    new ResizeObserver(() => {
        byId("lanes").style.height = `${view.scroller.clientHeight}px`;
        paint(view);
    }).observe(byId("scroller"));
}

start();
