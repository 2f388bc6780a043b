// The table of functions, which sorts by any column.
import { functions } from "../data/recording.js";
import { foundFunctions, foundInside } from "../data/search.js";
import { currentFunction } from "../data/selection.js";
import { adjust } from "../data/state.js";
import { entriesOf, selfByFunction, totalByFunction } from "../data/sums.js";
import { costColumns } from "../parts/costs.js";
import { make } from "../parts/dom.js";
import { whyNoFunctions } from "../parts/empty.js";
import { functionLabel, functionOrigin, weightColumns, weightSummary } from "../parts/figures.js";
import { counted } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { functionPanel } from "../parts/function_panel.js";
import { Grid, textColumn } from "../parts/grid.js";
import { showSource } from "../parts/links.js";

/** @param {number} func */
function nameCell(func) {
    const [label, inlined] = [functionLabel(functions[func]), foundInside(func)];
    if (inlined) label.append(make("span", "faint", ` inlines ${inlined}`));
    return label;
}

/** @returns {import("../parts/frame.js").View} */
export function functionsView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Functions", {
        usualSort: "-Self",
        choose: (func) => adjust({ func: String(func) }),
        open: (func) => showSource(func),
    });
    const panel = functionPanel();
    const frame = new Frame([grid.element], { panel: panel.element });

    const render = () => {
        const [self, total, found] = [selfByFunction(), totalByFunction(), foundFunctions()];
        const rows = entriesOf(total)
            .map(([func]) => func)
            .filter((func) => found[func])
            .sort((a, b) => total[b] - total[a]);
        frame.explain(
            weightSummary(),
            `${counted(rows.length, "function")}. Click for callers and callees, twice for source.`,
            whyNoFunctions(rows.length),
        );
        grid.show(
            [
                ...weightColumns("Self", (/** @type {number} */ func) => self[func]),
                ...weightColumns("Total", (/** @type {number} */ func) => total[func]),
                {
                    title: "Function",
                    width: "minmax(170px, 1fr)",
                    cell: nameCell,
                    value: (func) => functions[func].name,
                },
                ...costColumns(),
                { ...textColumn("Object", "150px", functionOrigin), spare: 3 },
            ],
            rows,
            (func) => func === currentFunction(),
        );
        panel.render();
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
