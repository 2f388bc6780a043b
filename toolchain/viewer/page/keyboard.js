// The keys that work anywhere on the page, and the list of all keys.
import { moved, parseRange, rangeText, scaled } from "./data/range.js";
import { adjust, state, update } from "./data/state.js";
import { openDialog, showTrust, toggleTheme } from "./header.js";
import { make, onKeys } from "./parts/dom.js";
import { toggleInverted } from "./parts/frame.js";
import { zoomTimeline } from "./timeline/selection_bar.js";
import { toggleTimeline } from "./timeline/timeline.js";
import { focusView, nextWeight, openTab, TABS } from "./toolbar.js";

const HELP = [
    ["1 … 9", "Open a view"],
    ["W", "Weigh the next thing"],
    ["/", "Search, for part of a name or a pattern such as sys_*"],
    ["N P", "Go to the next or the previous match; so does Enter in the search"],
    ["I", "Invert the flame graph and the call tree"],
    ["+ −", "Narrow or widen the range"],
    ["[ ]", "Move the range"],
    ["Z", "Zoom the timeline to the range, or out"],
    ["← ↑ ↓ →", "Move between boxes, rows or tracks"],
    ["G", "Go to the timeline's tracks, or back to the view"],
    ["Enter", "Zoom to the box, or open the row"],
    ["Backspace", "Zoom the flame graph or the flame chart out"],
    ["Esc", "Drop the search, the zoom, the range, the tracks, in turn"],
    ["S", "Say how far the recording can be trusted"],
    ["H", "Hide or show the timeline's tracks"],
    ["T", "Light or dark"],
    ["Ctrl wheel", "Zoom the timeline or the flame chart"],
    ["Ctrl click", "Pick several tracks"],
];

export function showHelp() {
    const rows = HELP.flatMap(([keys, meaning]) => [
        make("dt", {}, ...keys.split(" ").map((key) => (key === "…" ? key : make("kbd", {}, key)))),
        make("dd", {}, meaning),
    ]);
    openDialog("Keys", make("dl", "facts help", ...rows));
}

function dropOneThing() {
    const order = /** @type {const} */ ([
        "search",
        "name",
        "focus",
        "func",
        "range",
        "zoom",
        "tracks",
        "side",
    ]);
    const first = order.find((key) => state[key]);
    if (first) update(first === "focus" ? { focus: "", func: "" } : { [first]: "" });
}

/** @param {(range: import("./data/range.js").Range) => import("./data/range.js").Range} change */
const changeRange = (change) => () => adjust({ range: rangeText(change(parseRange(state.range))) });

/** @param {import("./search_box.js").SearchBox} search @param {import("./timeline/timeline.js").Timeline} timeline */
export function listenForKeys(search, timeline) {
    const narrow = changeRange((range) => scaled(range, 0.5));
    const openAndFocus = (/** @type {(typeof TABS)[number]} */ tab) => () => {
        openTab(tab.id);
        focusView();
    };
    onKeys(document.body, {
        ...Object.fromEntries(TABS.map((tab) => [tab.key, openAndFocus(tab)])),
        w: nextWeight,
        "/": () => {
            search.input.focus();
            search.input.select();
        },
        n: () => search.step(1),
        p: () => search.step(-1),
        g: () =>
            timeline.element.contains(document.activeElement)
                ? focusView()
                : timeline.focusTrack(0),
        i: toggleInverted,
        "+": narrow,
        "=": narrow,
        "-": changeRange((range) => scaled(range, 2)),
        "[": changeRange((range) => moved(range, -0.25)),
        "]": changeRange((range) => moved(range, 0.25)),
        z: zoomTimeline,
        Escape: dropOneThing,
        s: showTrust,
        h: toggleTimeline,
        t: toggleTheme,
        "?": showHelp,
    });
}
