// The two bars that resize the panels, by a drag or by the arrow keys.

import {byId} from "./dom.js";
import {follow} from "./pointer.js";

const SMALLEST_PANEL = 100;
const KEY_STEP = 24;

/**
 * The panel lies below the bar, or to its right, and page.css takes its size from the property.
 * @param {string} id
 * @param {string} property
 * @param {boolean} isUpright
 */
function bindDivider(id, property, isUpright) {
    const bar = byId(id);
    const growBy = (/** @type {number} */ pixels) => {
        const {width, height} =
            /** @type {Element} */ (bar.nextElementSibling).getBoundingClientRect();
        const most = (isUpright ? innerWidth : innerHeight) - 2 * SMALLEST_PANEL;
        const size =
            Math.max(SMALLEST_PANEL, Math.min(most, (isUpright ? width : height) + pixels));
        document.body.style.setProperty(property, `${size}px`);
    };
    bar.onpointerdown = (press) => follow(
        press,
        (now, before) =>
            growBy(isUpright ? before.clientX - now.clientX : before.clientY - now.clientY));
    bar.onkeydown = (press) => {
        if (press.key.startsWith("Arrow")) {
            press.preventDefault();
            growBy(["ArrowUp", "ArrowLeft"].includes(press.key) ? KEY_STEP : -KEY_STEP);
        }
    };
}

export function bindDividers() {
    bindDivider("above-panels", "--panels-height", false);
    bindDivider("beside-details", "--details-width", true);
}
