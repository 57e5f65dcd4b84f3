// How each kind of span looks. The hues are Okabe and Ito's, which colour-blind readers can tell
// apart, and no kind depends on its hue: each has its own pattern, thickness or lightness.

import {makeTile, TILE_SIZE} from "./bitmap.js";

/** The colours of page.css, by its names, for the canvases. They change with the reader's theme. */
export const THEME = {
    ink: "",
    faint: "",
    rule: "",
    ground: "",
    paper: "",
    tint: "",
    accent: "",
    alarm: ""
};
/** For a label on a span, whose colour is light in either theme. */
export const DARK_INK = "#1c2530";

export function readTheme() {
    const style = getComputedStyle(document.documentElement);
    for (const name of /** @type {(keyof THEME)[]} */ (Object.keys(THEME))) {
        THEME[name] = style.getPropertyValue(`--${name}`).trim();
    }
}

/** @type {Map<string, import("./bitmap.js").Tile>} */
const plainTiles = new Map();

/** @param {string} colour */
export function plainTile(colour) {
    const tile = plainTiles.get(colour) || makeTile(colour);
    plainTiles.set(colour, tile);
    return tile;
}

/** @typedef {"solid" | "rising" | "falling" | "bars" | "dots" | "cross"} Texture */
/** @typedef {"state" | "interrupt" | "call" | "lock" | "lost"} Band */

export class Style {
    /**
     * @param {string} title
     * @param {Band} band The part of a lane that it is drawn in.
     * @param {string} colour
     * @param {Texture} texture
     * @param {number} thickness As a share of its row's height.
     */
    constructor(title, band, colour, texture, thickness = 1) {
        this.title = title;
        this.band = band;
        this.texture = texture;
        this.thickness = thickness;
        this.shown = true;
        this.colour = colour;
        this.tile = makeTile(colour, INKED[texture]);
    }

    /** @param {string} colour */
    recolour(colour) {
        this.colour = colour;
        this.tile = makeTile(colour, INKED[this.texture]);
    }
}

/** @type {Record<Texture, (x: number, y: number) => boolean>} */
const INKED = {
    solid: () => false,
    rising: (x, y) => (x + y) % TILE_SIZE < 2,
    falling: (x, y) => (x - y + TILE_SIZE) % 4 === 0,
    bars: (x) => x % 4 === 0,
    dots: (x, y) => y % 4 === 1 && (x + (y >> 2) * 2) % 4 === 1,
    cross: (x, y) => (x + y) % TILE_SIZE === 0 || x === y,
};

/**
 * By the names in BootData.spanKinds.
 * @type {Record<string, Style>}
 */
export const STYLES = {
    running: new Style("running", "state", "#a5e2cb", "solid", 0.8),
    runnable: new Style("ready to run", "state", "#f0e442", "bars", 0.7),
    blocked: new Style("blocked on a lock", "state", "#e6b0cf", "falling", 0.7),
    sleeping: new Style("asleep", "state", "#aab4c0", "solid", 0.25),
    idle: new Style("idle", "state", "#d5dbe2", "solid", 0.12),
    seen: new Style("seen logging (switches not traced)", "state", "#cfeee2", "dots"),
    interrupt: new Style("interrupt", "interrupt", "#cc79a7", "bars"),
    hold: new Style("holds lock", "lock", "#62b6e8", "solid"),
    shared: new Style("shares lock", "lock", "#c4e4f7", "dots"),
    wait: new Style("waits for lock", "lock", "#f08a3c", "rising"),
    call: new Style("system call", "call", "#cfc4f0", "solid"),
    file: new Style("file operation", "call", "#e8dcae", "dots"),
    request: new Style("disk request", "call", "#f2c2b0", "falling"),
    lost: new Style("events lost", "lost", "#e4e4e4", "cross"),
};

/** The marks that are not spans, which the legend can switch too. */
export const MARKS = {
    events: {title: "event", symbol: "╵", shown: true},
    accesses: {title: "checked access", symbol: "│x", shown: true},
    cited: {title: "cited by a finding", symbol: "▮", shown: true},
    holders: {title: "waiter to holder", symbol: "●→", shown: true},
    wakeups: {title: "wakeup", symbol: "⇢", shown: true},
};

/** CPUs past the last share these. The lane's label gives the number. */
export const CPU_COLOURS =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777"];
