// The side panel: the chosen function with its callers and callees, or else the hottest ones.
import { memo } from "../data/memo.js";
import { functions, recording } from "../data/recording.js";
import { currentFunction } from "../data/selection.js";
import { update } from "../data/state.js";
import { functionSums, neighborsOf } from "../data/sums.js";
import { button, facts, fill, make } from "./dom.js";
import { functionLabel, functionList, functionOrigin, weighed } from "./figures.js";
import { fileName } from "./format.js";

function hottest() {
    const { self, present } = functionSums();
    const own = present.filter((func) => self[func] > 0);
    return [
        functionList(
            "Heaviest by themselves",
            own.map((func) => [func, self[func]]),
        ),
    ];
}

/** @param {number} func */
function details(func) {
    const { self, total } = functionSums();
    const { callers, callees } = neighborsOf(func);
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
            code && button("link", () => update({ view: "source" }), "Show source"),
        ),
        facts([
            ["Total", weighed(total[func])],
            ["Self", weighed(self[func])],
        ]),
        functionList("Called by", callers),
        functionList("Calls", callees),
    ];
}

export function functionPanel() {
    const element = make("aside", { class: "panel", "aria-label": "Function" });
    const render = memo(
        () => [functionSums(), currentFunction()],
        () => fill(element, ...(currentFunction() < 0 ? hottest() : details(currentFunction()))),
    );
    return { element, render };
}
