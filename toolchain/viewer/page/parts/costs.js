// How a trace's calls and their costs look, in every view.
import { costOf, costs, countedCalls } from "../data/counts.js";
import { update } from "../data/state.js";
import { button, make } from "./dom.js";
import { formatCount } from "./format.js";
import { amountColumn, widthFor } from "./grid.js";
import { around } from "./links.js";

/** @typedef {import("../data/counts.js").Cost} Cost */

const WHOLE_RUN = "in all threads, without interrupts or time switched out";

/** @param {"finished" | "total" | "least" | "median" | "most"} key */
export function costWidth(key) {
    return widthFor(formatCount(costs().reduce((most, cost) => Math.max(most, cost[key]), 0)));
}

/** An instruction is about a nanosecond, and the call lasted at least that long. @param {Cost} cost */
export function dearestOf({ thread, time, most, finished, longestUnfinished }) {
    return { thread, time, duration: finished > 0 ? most : longestUnfinished };
}

/** Opens the dearest call's stack, and selects its time. @param {Cost} cost */
export function showDearest(cost) {
    update({
        ...around(dearestOf(cost)),
        view: "calls",
        row: String(cost.index),
        sort: "",
        search: "",
    });
}

/**
 * @template Row
 * @param {(row: Row) => Cost | undefined} costIn
 * @returns {import("./grid.js").Column<Row>}
 */
export function mostColumn(costIn) {
    const plain = amountColumn(
        "Most",
        "instructions",
        (/** @type {Row} */ row) => costIn(row)?.most,
        costWidth("most"),
    );
    const cell = (/** @type {Row} */ row) => {
        const cost = costIn(row);
        return (
            cost &&
            button({ class: "link", tabindex: "-1" }, () => showDearest(cost), plain.cell(row))
        );
    };
    return {
        ...plain,
        cell,
        help: "Instructions in the dearest call. Click for its stack and its place in time",
    };
}

/** For a table of functions. @returns {import("./grid.js").Column<number>[]} */
export function costColumns() {
    const calls = countedCalls()?.byFunction;
    if (!calls) return [];
    const median = amountColumn(
        "Per call",
        "instructions",
        (/** @type {number} */ func) => costOf(func)?.median,
        costWidth("median"),
    );
    return [
        amountColumn("Calls", "calls", (func) => calls[func], costWidth("finished")),
        { ...median, help: `The median of the instructions in one call, ${WHOLE_RUN}` },
        { ...mostColumn(costOf), spare: 2.5 },
    ];
}

/** @param {number} func @returns {import("./tooltip.js").Tip["facts"]} */
export function costFacts(func) {
    const [calls, cost] = [countedCalls()?.byFunction[func], costOf(func)];
    if (calls === undefined) return [];
    const spread =
        cost && cost.least < cost.most
            ? ` (${formatCount(cost.least)} to ${formatCount(cost.most)})`
            : "";
    return [
        ["Calls", formatCount(calls)],
        [
            "Per call",
            cost &&
                make(
                    "span",
                    { title: `Median instructions, ${WHOLE_RUN}` },
                    formatCount(cost.median) + spread,
                ),
        ],
        ["", cost && button("link", () => showDearest(cost), "Show the dearest call")],
    ];
}

/** How often a path in the call tree was entered. @param {import("../data/trees.js").TreeNode} node */
export function callsOf(node) {
    const byStack = countedCalls()?.byStack;
    return byStack && node.parent
        ? node.members?.reduce((sum, stack) => sum + byStack[stack], 0)
        : undefined;
}
