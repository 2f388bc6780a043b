// The tabs, and the controls that all views share.
import { once } from "./data/memo.js";
import { isTrace, recording, tables } from "./data/recording.js";
import { choosableWeights, chosenWeight } from "./data/selection.js";
import { state, update } from "./data/state.js";
import { button, make, menu } from "./parts/dom.js";
import { callTreeView } from "./views/call_tree.js";
import { callsView } from "./views/calls.js";
import { crashView } from "./views/crash.js";
import { differenceView } from "./views/difference.js";
import { eventsView } from "./views/events.js";
import { filesView } from "./views/files.js";
import { flameChartView } from "./views/flame_chart.js";
import { flameGraphView } from "./views/flame_graph.js";
import { functionsView } from "./views/functions.js";
import { latencyView } from "./views/latency.js";
import { locksView } from "./views/locks.js";
import { sourceView } from "./views/source.js";
import { threadsView } from "./views/threads.js";

/** A kernel without programs, such as an RTOS, is not offered an empty list. */
const mayHaveFiles = tables.files.rows > 0 || recording.processes.some(({ pid }) => pid !== 0);

export const TABS = [
    { id: "crash", title: "Crash", create: crashView, isLeftOut: !recording.hasCrashed },
    {
        id: "difference",
        title: "Difference",
        create: differenceView,
        isLeftOut: recording.baseTitle === null,
    },
    { id: "flame", title: "Flame graph", create: flameGraphView },
    { id: "chart", title: "Flame chart", create: flameChartView },
    { id: "tree", title: "Call tree", create: callTreeView },
    { id: "functions", title: "Functions", create: functionsView },
    { id: "source", title: "Source", create: sourceView },
    { id: "events", title: "Events", create: eventsView },
    { id: "latency", title: "Latency", create: latencyView, isLeftOut: isTrace },
    { id: "calls", title: "Calls", create: callsView, isLeftOut: !isTrace },
    { id: "files", title: "Files", create: filesView, isLeftOut: isTrace || !mayHaveFiles },
    { id: "threads", title: "Threads", create: threadsView },
    { id: "locks", title: "Locks", create: locksView, isLeftOut: !tables.locks },
    { id: "ending", title: "Ending", create: crashView, isLeftOut: recording.hasCrashed !== false },
]
    .filter(({ isLeftOut }) => !isLeftOut)
    .map((tab, i) => ({ ...tab, key: "1234567890".charAt(i), view: once(tab.create) }));

export function currentTab() {
    return TABS.find(({ id }) => id === state.view) ?? TABS[0];
}

/** What only one view understands is left behind. @param {string} view */
export function openTab(view) {
    const keepsFocus = view !== "difference" && currentTab().id !== "difference";
    update({ view, row: "", sort: "", name: "", focus: keepsFocus ? state.focus : "" });
}

export function focusView() {
    const scroller = currentTab().view().element.querySelector(":not([hidden]) > .scroller");
    /** @type {HTMLElement | null} */ (scroller)?.focus();
}

/** @param {string} weight */
function chooseWeight(weight) {
    update({ weight, focus: "" });
}

export function nextWeight() {
    const weights = choosableWeights.filter(({ isRecorded }) => isRecorded);
    const next = weights.at((weights.indexOf(chosenWeight()) + 1) % weights.length);
    if (next) chooseWeight(next.name);
}

/** @param {HTMLElement} search */
export function toolbar(search) {
    const tabs = TABS.map(({ id, title, key }) =>
        button({ role: "tab", title: key ? `${title} (${key})` : title }, () => openTab(id), title),
    );
    const weight = menu(
        "Weight",
        choosableWeights.map(({ name, title, isRecorded }) => [
            name,
            isRecorded ? title : `${title} (none)`,
            !isRecorded,
        ]),
        chooseWeight,
    );
    const side = menu(
        "Side",
        [
            ["", "anywhere"],
            ["kernel", "in the kernel"],
            ["user", "in user code"],
        ],
        (value) => update({ side: value }),
    );

    const element = make(
        "nav",
        "toolbar",
        make("div", { role: "tablist" }, ...tabs),
        make("div", "controls", make("label", {}, "Weigh", weight), side, search),
    );
    const render = () => {
        tabs.forEach((tab, i) =>
            tab.setAttribute("aria-selected", String(TABS[i] === currentTab())),
        );
        weight.value = chosenWeight().name;
        side.value = state.side;
    };
    return { element, render };
}
