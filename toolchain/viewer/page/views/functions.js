// The table of functions, which sorts by any column.
import { functions } from "../data/recording.js";
import { currentFunction, foundFunctions } from "../data/selection.js";
import { adjust, update } from "../data/state.js";
import { entriesOf, selfByFunction, totalByFunction } from "../data/sums.js";
import {
    functionLabel,
    functionOrigin,
    weightColumns,
    weightSummary,
    whyNothingWeighs,
} from "../parts/figures.js";
import { counted } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { functionPanel } from "../parts/function_panel.js";
import { Grid, textColumn } from "../parts/grid.js";

/** @returns {import("../parts/frame.js").View} */
export function functionsView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Functions", {
        usualSort: "-Self",
        choose: (func) => adjust({ func: String(func) }),
        open: (func) => update({ func: String(func), view: "source" }),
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
            whyNothingWeighs() || (rows.length > 0 ? "" : "There is no function to list."),
        );
        grid.show(
            [
                ...weightColumns("Self", (/** @type {number} */ func) => self[func]),
                ...weightColumns("Total", (/** @type {number} */ func) => total[func]),
                {
                    title: "Function",
                    width: "minmax(0, 1fr)",
                    cell: (func) => functionLabel(functions[func]),
                    value: (func) => functions[func].name,
                },
                textColumn("Object", "160px", functionOrigin),
            ],
            rows,
            (func) => func === currentFunction(),
        );
        panel.render();
    };
    return { element: frame.element, render };
}
