// What one call of each function and trap handler cost, in a trace, and the dearest one's stack.
import { costs } from "../data/counts.js";
import { memo } from "../data/memo.js";
import { functions } from "../data/recording.js";
import { foundFunctions, isFound } from "../data/search.js";
import { adjust, state } from "../data/state.js";
import { costWidth, dearestOf, mostColumn, showDearest } from "../parts/costs.js";
import { button, facts, fill, make } from "../parts/dom.js";
import { whyNone } from "../parts/empty.js";
import { functionLabel, functionOrigin } from "../parts/figures.js";
import { counted, formatCount } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";
import { showInChart, showSource } from "../parts/links.js";
import { stackSection } from "../parts/stack_list.js";
import { formatInstant } from "../parts/time.js";

/** @typedef {import("../data/counts.js").Cost} Cost */

/** @param {Cost} cost */
const ifFinished = (cost) => (cost.finished > 0 ? cost : undefined);

/** @param {string} title @param {"total" | "least" | "median"} key @param {number} spare */
const figureColumn = (title, key, spare) => ({
    ...amountColumn(
        title,
        "instructions",
        (/** @type {Cost} */ cost) => ifFinished(cost)?.[key],
        costWidth(key),
    ),
    spare,
});

/** @returns {import("../parts/grid.js").Column<Cost>[]} */
const columns = () => [
    {
        title: "Function",
        width: "minmax(160px, 1fr)",
        cell: ({ func }) => functionLabel(functions[func]),
        value: ({ func }) => functions[func].name,
    },
    {
        ...textColumn("Object", "110px", (/** @type {Cost} */ { func }) => functionOrigin(func)),
        spare: 4,
    },
    {
        ...textColumn("Counted as", "96px", (/** @type {Cost} */ { of }) =>
            of === "call" ? "function" : of,
        ),
        help: "A trap's handler also has a row for the whole trap, up to the return from it",
        spare: 1,
    },
    amountColumn(
        "Calls",
        "calls",
        (cost) => cost.finished + cost.unfinished,
        costWidth("finished"),
    ),
    figureColumn("Total", "total", 2),
    figureColumn("Least", "least", 3),
    figureColumn("Median", "median", 0),
    mostColumn(ifFinished),
];

/** @param {Cost} cost */
function describe(cost) {
    const { func, finished, unfinished, least, median, isMedianRounded, most, longestUnfinished } =
        cost;
    return [
        make("header", {}, make("h2", {}, functionLabel(functions[func]))),
        make(
            "p",
            "origin",
            make("span", {}, functionOrigin(func)),
            button("link", () => showSource(func), "Show source"),
        ),
        facts([
            ["Least", finished > 0 && formatCount(least)],
            ["Median", finished > 0 && (isMedianRounded ? "about " : "") + formatCount(median)],
            ["Most", finished > 0 && formatCount(most)],
            [
                "Never returned",
                unfinished > 0 &&
                    counted(unfinished, "call") +
                        // A handler's is not known.
                        (longestUnfinished > 0
                            ? `, of up to ${formatCount(longestUnfinished)}`
                            : ""),
            ],
            [
                "Dearest at",
                button("link", () => showInChart(dearestOf(cost)), formatInstant(cost.time)),
            ],
        ]),
        stackSection(cost.stack, "Stack of the dearest"),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function callsView() {
    /** @type {Grid<Cost>} */
    const grid = new Grid("Calls", {
        usualSort: "-Total",
        choose: ({ index }) => adjust({ row: String(index) }),
        open: showDearest,
    });
    const panel = make("aside", { class: "panel", "aria-label": "Dearest call" });
    const frame = new Frame([grid.element], { panel });
    const listed = memo(
        () => [state.search],
        () =>
            costs().filter(
                ({ func, of }) => foundFunctions()[func] || (of !== "call" && isFound(of)),
            ),
    );
    const whyEmpty = () =>
        costs().length > 0
            ? "The search finds no function or trap."
            : whyNone({ noun: "counted calls", tables: [], types: ["call_costs"] });

    const render = () => {
        const rows = listed();
        const asked = rows.find(({ index }) => String(index) === state.row);
        frame.explain(
            "Instructions in one call",
            "The whole run, whatever is selected. Interrupts and time switched out are left out.",
            rows.length === 0 && whyEmpty(),
        );
        grid.show(columns(), rows, (cost) => !asked || cost === asked);
        fill(panel, ...(rows.length > 0 ? describe(grid.rows[grid.chosen]) : []));
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
