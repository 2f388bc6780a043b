// The side panel: the chosen function with its callers and callees, or else the hottest ones.
import { memo } from "../data/memo.js";
import { functions, recording } from "../data/recording.js";
import { currentFunction } from "../data/selection.js";
import { update } from "../data/state.js";
import { entriesOf, neighbors, selfByFunction, sums } from "../data/sums.js";
import { costFacts } from "./costs.js";
import { button, facts, fill, make } from "./dom.js";
import { functionLabel, functionList, functionOrigin, weighed } from "./figures.js";
import { fileName } from "./format.js";
import { showSource } from "./links.js";

function hottest() {
    return [functionList("Heaviest by themselves", entriesOf(selfByFunction()))];
}

/** @param {number} func */
function details(func) {
    const { total, callers, callees } = neighbors();
    const code = recording.code.find((listing) => listing.func === func);
    const origin = [functionOrigin(func), fileName(code?.file ?? "")].filter(Boolean).join(" · ");
    const close = { class: "close", "aria-label": "Back to the heaviest functions" };
    return [
        make(
            "header",
            {},
            make("h2", {}, functionLabel(functions[func])),
            button(close, () => update({ func: "" }), "×"),
        ),
        make(
            "p",
            "origin",
            make("span", {}, origin),
            code && button("link", () => showSource(func), "Show source"),
        ),
        facts([
            ["Total", weighed(total)],
            ["Self", weighed(selfByFunction()[func])],
            ...costFacts(func),
        ]),
        functionList("Called by", entriesOf(callers)),
        functionList("Calls", entriesOf(callees)),
    ];
}

export function functionPanel() {
    const element = make("aside", { class: "panel", "aria-label": "Function" });
    const render = memo(
        () => [sums(), currentFunction()],
        () => fill(element, ...(currentFunction() < 0 ? hottest() : details(currentFunction()))),
    );
    return { element, render };
}
