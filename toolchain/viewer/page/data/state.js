// What the page shows. It all lives in the URL's fragment, so Back works and a link can be shared.

const SETTLING_MS = 400;

const BLANK = {
    view: "",
    weight: "",
    /** "FROM-TO", which narrows every view */
    range: "",
    /** "FROM-TO", which the timeline shows */
    zoom: "",
    /** "p0,t3,c1": processes, threads and CPUs, by index */
    tracks: "",
    /** "kernel" or "user" */
    side: "",
    search: "",
    inverted: "",
    /** the flame graph's zoom: the functions from the root, "4.7.2" */
    focus: "",
    func: "",
    /** the chosen row of a list */
    row: "",
    /** the one kind of event that is listed */
    kind: "",
    /** the one path, syscall or span whose events are listed */
    name: "",
    /** the call tree's rows that were opened or closed: see open_rows.js */
    open: "",
    /** "shown" unfolds the profiler's own frames */
    profiler: "",
    /** a column's title, with "-" before it for the largest first */
    sort: "",
    /** "old" sizes the difference's boxes by the older recording */
    widths: "",
    timeline: "",
    theme: "",
};

/** @typedef {Partial<typeof BLANK>} Changes */

export const state = { ...BLANK };

let redraw = () => {};
let frame = 0;
let settling = 0;

function readFragment() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    for (const key of /** @type {(keyof typeof BLANK)[]} */ (Object.keys(BLANK)))
        state[key] = parameters.get(key) ?? "";
}

function writeFragment() {
    clearTimeout(settling);
    const parameters = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
    const fragment = String(parameters).replaceAll("%2C", ",");
    if (fragment !== location.hash.slice(1)) history.pushState(null, "", `#${fragment}`);
}

function redrawNow() {
    cancelAnimationFrame(frame);
    frame = 0;
    redraw();
}

/** One step, which Back undoes. @param {Changes} changes */
export function update(changes) {
    Object.assign(state, changes);
    redrawNow();
    writeFragment();
}

/** Part of a drag, which update() will end. @param {Changes} changes */
export function preview(changes) {
    Object.assign(state, changes);
    frame ||= requestAnimationFrame(redrawNow);
}

/** One of a burst, as from keys or a wheel: together they are one step. @param {Changes} changes */
export function adjust(changes) {
    preview(changes);
    clearTimeout(settling);
    settling = setTimeout(writeFragment, SETTLING_MS);
}

/** Calls `listener` now, and after each change. @param {() => void} listener */
export function watchState(listener) {
    redraw = listener;
    const follow = () => {
        clearTimeout(settling);
        readFragment();
        redrawNow();
    };
    addEventListener("popstate", follow);
    follow();
}

/**
 * A fragment can be typed, so an index from it is checked. -1 if there is none.
 * @param {string} text
 * @param {number} count
 */
export function indexIn(text, count) {
    return /^\d+$/.test(text) && Number(text) < count ? Number(text) : -1;
}
