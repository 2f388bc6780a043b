// How long syscalls, calls, spans and waits took: by name, with a histogram of the chosen one.
import { groups, SORTS } from "../data/latencies.js";
import { isFound } from "../data/search.js";
import { adjust, state, update } from "../data/state.js";
import { button, facts, fill, make, swatch } from "../parts/dom.js";
import { whyNone } from "../parts/empty.js";
import { counted, formatAmount, formatCount, percentile } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";
import { around, occasionAt, showEvent, showInChart } from "../parts/links.js";
import { stackSection } from "../parts/stack_list.js";

/** @typedef {import("../data/latencies.js").Group} Group */

/** @param {Group} group */
const longestOf = ({ sort, slowest }) => occasionAt(sort.table, slowest, sort.type);

/** @param {Group} group */
const showLongest = (group) => (group.sort.type ? showEvent : showInChart)(longestOf(group));

/** @param {string} title @param {number} share @param {number} spare */
function percentileColumn(title, share, spare) {
    return {
        ...amountColumn(
            title,
            "ns",
            (/** @type {Group} */ group) => percentile(group.durations, share),
            "84px",
        ),
        spare,
    };
}

const longest = percentileColumn("Longest", 1, 0);

/** @type {import("../parts/grid.js").Column<Group>[]} */
const COLUMNS = [
    textColumn("Name", "minmax(170px, 1fr)", (group) => group.name),
    {
        ...textColumn("Type", "96px", (group) => group.sort.name),
        cell: ({ sort }) => make("span", "name", swatch(sort.color), sort.name),
    },
    amountColumn("Count", "count", (group) => group.count, "76px"),
    {
        ...amountColumn(
            "Errors",
            "count",
            (/** @type {Group} */ group) =>
                group.sort.name === "syscall" ? group.failures : undefined,
            "68px",
        ),
        spare: 2,
    },
    amountColumn(
        "Total",
        "ns",
        (group) => (group.durations.length > 0 ? group.total : undefined),
        "80px",
    ),
    percentileColumn("Median", 0.5, 1),
    percentileColumn("99th pct.", 0.99, 3),
    {
        ...longest,
        help: "Click one for its event, its stack and its place in time",
        cell: (group) =>
            group.durations.length > 0 &&
            button(
                { class: "link", tabindex: "-1" },
                () => showLongest(group),
                longest.cell(group),
            ),
    },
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
function describe(group) {
    const { sort, name, count, failures, durations, slowest } = group;
    const [unfinished, hasEnded] = [count - durations.length, durations.length > 0];
    const figure = (/** @type {number} */ share) =>
        hasEnded && formatAmount(percentile(group.durations, share) ?? 0, "ns");
    return [
        make("header", {}, make("h2", {}, name)),
        make("p", "faint", counted(count, sort.noun)),
        hasEnded &&
            make(
                "p",
                "origin",
                button("link", () => showLongest(group), "Show the longest"),
                button("link", () => update(around(longestOf(group))), "Select the longest"),
            ),
        facts([
            ["Median", figure(0.5)],
            ["99th percentile", figure(0.99)],
            ["Errors", failures > 0 && formatCount(failures)],
            ["With no end seen", unfinished > 0 && formatCount(unfinished)],
        ]),
        hasEnded && histogram(durations),
        hasEnded &&
            sort.type &&
            stackSection(sort.table.indexes("stack")[slowest], "Stack of the longest"),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function latencyView() {
    const keyOf = (/** @type {Group} */ group) => `${group.sort.name}:${group.name}`;
    /** @type {Grid<Group>} */
    const grid = new Grid("Latency", {
        usualSort: "-Total",
        choose: (group) => adjust({ row: keyOf(group) }),
        open: showLongest,
    });
    const panel = make("aside", { class: "panel", "aria-label": "Histogram" });
    const frame = new Frame([grid.element], { panel });
    const subject = {
        noun: "syscalls, calls, spans or waits",
        tables: SORTS.map(({ table }) => table),
        types: SORTS.flatMap(({ type }) => type ?? []),
        option: "-t syscall, -t context_switch or --probe",
    };

    const render = () => {
        const rows = groups().filter((group) => isFound(group.name) || isFound(group.sort.name));
        const heaviest = [...rows].sort((a, b) => b.total - a.total).at(0);
        const chosen = rows.find((group) => keyOf(group) === state.row) ?? heaviest;
        frame.explain(
            `${formatCount(rows.reduce((sum, group) => sum + group.count, 0))} timed`,
            "What begins in the range, and spans that end in it. Times include waiting.",
            !chosen && whyNone(subject),
        );
        grid.show(COLUMNS, rows, (group) => group === chosen);
        fill(panel, ...(chosen ? describe(chosen) : []));
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
