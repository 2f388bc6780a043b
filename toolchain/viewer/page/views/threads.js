// The threads, with their share of the weight and their exact run times and counters.
import { amountsOf, isTrace, recording, threadName } from "../data/recording.js";
import { isFound } from "../data/search.js";
import { currentWeight, picked } from "../data/selection.js";
import { adjust, state, update } from "../data/state.js";
import { sums, weighedRows } from "../data/sums.js";
import { shareBar } from "../parts/figures.js";
import { counted } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";

const { threads, processes } = recording;

/** @typedef {import("../parts/grid.js").Column<number>} Column */

/** @param {string} text */
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} title @param {(thread: number) => number | undefined} idOf @returns {Column} */
function idColumn(title, idOf) {
    const value = (/** @type {number} */ thread) => idOf(thread) ?? -1;
    const cell = (/** @type {number} */ thread) => value(thread) >= 0 && String(value(thread));
    return { title, width: "64px", isNumber: true, value, cell };
}

/** What the kernel counted, for those that any thread has. @returns {Column[]} */
function exactColumns() {
    const counters = new Set(threads.flatMap((thread) => Object.keys(thread.counters)));
    const times = [
        amountColumn("On a CPU", "ns", (/** @type {number} */ i) => threads[i].runTime),
        amountColumn("Profiling", "ns", (/** @type {number} */ i) => threads[i].overhead),
    ];
    return [
        // A trace costs its guest nothing, and its times are its instructions.
        ...(!isTrace && threads.some((thread) => thread.runTime !== undefined) ? times : []),
        ...[...counters].map((name) =>
            amountColumn(
                capitalized(name),
                "count",
                (/** @type {number} */ i) => threads[i].counters[name],
                "110px",
            ),
        ),
    ];
}

function sumByThread() {
    const table = amountsOf(currentWeight());
    const [rows, thread, amount] = [
        weighedRows(),
        table.indexes("thread"),
        table.numbers("amount"),
    ];
    const amounts = new Float64Array(threads.length);
    for (let i = 0; i < rows.length; i++) amounts[thread[rows[i]]] += amount[rows[i]];
    return amounts;
}

/** @returns {import("../parts/frame.js").View} */
export function threadsView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Threads", {
        usualSort: "-Share",
        choose: (thread) => adjust({ row: String(thread) }),
        open: (thread) =>
            update({ tracks: `t${thread}`, view: "flame", row: "", sort: "", search: "" }),
    });
    const frame = new Frame([grid.element]);
    const exact = exactColumns();

    const render = () => {
        const amounts = sumByThread();
        const weight = currentWeight();
        const rows = [...threads.keys()].filter(
            (i) =>
                picked().threads[i] &&
                (isFound(threadName(i)) || String(threads[i].tid) === state.search),
        );
        const note =
            exact.length > 0
                ? "Columns after Share are exact, and cover the whole recording. "
                : "";
        frame.explain(
            counted(rows.length, "thread"),
            `${note}Double-click a thread to pick it.`,
            rows.length === 0 &&
                (threads.length > 0
                    ? `${state.search ? "The search finds none of the" : "There are no"} picked threads.`
                    : "This recording has no threads."),
        );
        grid.show(
            [
                textColumn("Thread", "minmax(190px, 280px)", (i) => threadName(i) || "(no name)"),
                idColumn("Pid", (i) => processes[threads[i].process].pid),
                idColumn("Tid", (i) => threads[i].tid),
                ...(processes.some(({ status }) => status !== undefined)
                    ? [idColumn("Status", (i) => processes[threads[i].process].status)]
                    : []),
                amountColumn(capitalized(weight.title), weight, (i) => amounts[i], "130px"),
                {
                    title: "Share",
                    width: "92px",
                    isNumber: true,
                    value: (i) => amounts[i],
                    cell: (i) => shareBar(amounts[i], sums().whole),
                },
                ...exact,
            ],
            rows,
            (thread) => String(thread) === state.row,
        );
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
