// How long syscalls, probed calls and spans took: by name, with a histogram of the chosen one.
import { memo } from "../data/memo.js";
import { rangeText, scaled } from "../data/range.js";
import { OUTCOME, strings, tables } from "../data/recording.js";
import { isFound, rowTest, selectedRows, selection } from "../data/selection.js";
import { adjust, state, update } from "../data/state.js";
import { button, facts, fill, make, swatch } from "../parts/dom.js";
import { counted, formatAmount, formatCount } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";

const SORTS = { syscall: tables.syscalls, probe: tables.probes, span: tables.spans };

/**
 * @typedef {object} Group
 * @property {string} sort
 * @property {string} name
 * @property {number} count with those that never ended
 * @property {number} failures
 * @property {number} total
 * @property {Float64Array} durations of those that ended, the shortest first
 * @property {import("../data/range.js").Range} slowest
 */

/**
 * @param {string} sort
 * @param {import("../data/columns.js").Table} table
 * @param {number[]} rows all of one name
 * @returns {Group}
 */
function summarize(sort, table, rows) {
    const [time, duration] = [table.numbers("time"), table.numbers("duration")];
    const outcome = table.indexes("outcome");
    const ended = rows.filter((row) => outcome[row] !== OUTCOME.unfinished);
    const durations = Float64Array.from(ended, (row) => duration[row]).sort();
    const slowest = ended.find((row) => duration[row] === durations.at(-1)) ?? rows[0];
    return {
        sort,
        name: strings[table.indexes("name")[rows[0]]],
        count: rows.length,
        failures: ended.filter((row) => outcome[row] === OUTCOME.failed).length,
        total: durations.reduce((sum, each) => sum + each, 0),
        durations,
        slowest: { from: time[slowest], to: time[slowest] + duration[slowest] },
    };
}

/** As in the reports, a span belongs to the range in which it ends. */
function endingSpans() {
    const { spans } = tables;
    const { from, to } = selection();
    const [time, duration, passes] = [
        spans.numbers("time"),
        spans.numbers("duration"),
        rowTest(spans),
    ];
    return [...time.keys()].filter((row) => {
        const hasEnded = spans.indexes("outcome")[row] !== OUTCOME.unfinished;
        const moment = time[row] + (hasEnded ? duration[row] : 0);
        return from <= moment && moment < to && passes(row);
    });
}

const groups = memo(
    () => [selection()],
    () =>
        Object.entries(SORTS).flatMap(([sort, table]) => {
            const name = table.indexes("name");
            /** @type {number[][]} */
            const byName = [];
            for (const row of sort === "span" ? endingSpans() : selectedRows(table))
                (byName[name[row]] ??= []).push(row);
            return Object.values(byName).map((rows) => summarize(sort, table, rows));
        }),
);

/** By nearest rank. @param {Group} group @param {number} share */
function percentile({ durations }, share) {
    return durations.at(Math.ceil(share * durations.length) - 1);
}

/** @type {import("../parts/grid.js").Column<Group>[]} */
const COLUMNS = [
    textColumn("Name", "minmax(0, 1fr)", (group) => group.name),
    {
        ...textColumn("Type", "100px", (group) => group.sort),
        cell: ({ sort }) => make("span", "name", swatch(sort), sort),
    },
    amountColumn("Count", "count", (group) => group.count),
    amountColumn("Errors", "count", (group) =>
        group.sort === "syscall" ? group.failures : undefined,
    ),
    amountColumn("Total", "ns", (group) => (group.durations.length > 0 ? group.total : undefined)),
    amountColumn("Median", "ns", (group) => percentile(group, 0.5)),
    amountColumn("99th pct.", "ns", (group) => percentile(group, 0.99)),
    amountColumn("Longest", "ns", (group) => percentile(group, 1)),
];

/** A bar for each power of two. @param {Float64Array} durations the shortest first */
function histogram(durations) {
    const bucketOf = (/** @type {number} */ duration) =>
        Math.floor(Math.log2(Math.max(duration, 1)));
    const first = bucketOf(durations[0]);
    const counts = new Array(bucketOf(durations[durations.length - 1]) - first + 1).fill(0);
    for (const duration of durations) counts[bucketOf(duration) - first]++;
    const most = Math.max(...counts);
    const bars = counts.map((count, i) =>
        make(
            "div",
            "bucket",
            make("span", {}, `< ${formatAmount(2 ** (first + i + 1), "ns")}`),
            make(
                "span",
                { class: "share", style: `--share: ${(100 * count) / most}%` },
                count > 0 && formatCount(count),
            ),
        ),
    );
    return make("section", {}, make("h3", {}, "How many took how long"), ...bars);
}

/** @param {Group} group */
function describe({ sort, name, count, durations, slowest }) {
    const range = rangeText({ from: slowest.from, to: slowest.to + 1 });
    const showSlowest = () => update({ range, zoom: rangeText(scaled(slowest, 3)) });
    const unfinished = count - durations.length;
    return [
        make("header", {}, make("h2", {}, name)),
        make(
            "p",
            "origin",
            make("span", {}, counted(count, sort === "probe" ? "probed call" : sort)),
            durations.length > 0 && button("link", showSlowest, "Select the longest"),
        ),
        facts([["With no end seen", unfinished > 0 && formatCount(unfinished)]]),
        durations.length > 0 && histogram(durations),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function latencyView() {
    const keyOf = (/** @type {Group} */ group) => `${group.sort}:${group.name}`;
    /** @type {Grid<Group>} */
    const grid = new Grid("Latency", {
        usualSort: "-Total",
        choose: (group) => adjust({ row: keyOf(group) }),
    });
    const panel = make("aside", { class: "panel", "aria-label": "Histogram" });
    const frame = new Frame([grid.element], { panel });
    const whyEmpty = Object.values(SORTS).some((table) => table.rows > 0)
        ? "No syscall, probed call or span matches."
        : "This recording has no syscalls, probes or spans. Record with -t syscall or --probe.";

    const render = () => {
        const rows = groups().filter((group) => isFound(keyOf(group)));
        const longest = [...rows].sort((a, b) => b.total - a.total).at(0);
        const chosen = rows.find((group) => keyOf(group) === state.row) ?? longest;
        frame.explain(
            counted(
                rows.reduce((sum, group) => sum + group.count, 0),
                "call",
            ),
            "Syscalls and probed calls that begin in the range, and spans that end in it. Times include waiting.",
            chosen ? "" : whyEmpty,
        );
        grid.show(COLUMNS, rows, (group) => group === chosen);
        fill(panel, ...(chosen ? describe(chosen) : []));
    };
    return { element: frame.element, render };
}
