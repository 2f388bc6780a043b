// The list of events, and beside it the chosen one's fields and stack.
import {
    columnReader,
    eventAt,
    fieldsOf,
    kindOf,
    kinds,
    listedEvents,
    weightOf,
} from "../data/events.js";
import { functions, recording, strings, tables, threadLabel } from "../data/recording.js";
import { selectedRows } from "../data/selection.js";
import { leafOf } from "../data/stacks.js";
import { adjust, indexIn, state, update } from "../data/state.js";
import { button, facts, fill, make, menu, rounded } from "../parts/dom.js";
import { whyNone } from "../parts/empty.js";
import { functionLabel } from "../parts/figures.js";
import { counted, formatAmount, formatCount, formatExactly } from "../parts/format.js";
import { formatInstant } from "../parts/time.js";
import { Frame } from "../parts/frame.js";
import { Grid, textColumn } from "../parts/grid.js";
import { showInChart } from "../parts/links.js";
import { stackSection } from "../parts/stack_list.js";

const [timeOf, threadOf, cpuOf, stackOf, nameOf] = ["time", "thread", "cpu", "stack", "name"].map(
    columnReader,
);

/** Its duration has a column of its own. @param {number} index */
function detailsCell(index) {
    const { kind, row, name } = eventAt(index);
    const fields = fieldsOf(kind, row).filter(
        (field) =>
            field.text !== name && field.name !== "duration" && !(name && field.name === "number"),
    );
    const parts = fields.map((field) =>
        make("span", "field", make("i", {}, field.name), field.text),
    );
    return make("span", {}, name && make("b", "field", name), ...parts);
}

/** @param {number} index */
function weightCell(index) {
    const weight = weightOf(index);
    if (!weight) return "";
    const { amount, unit, decimals } = weight;
    return rounded(formatAmount(amount, unit, decimals), formatExactly(amount, unit, decimals));
}

/** Times sort above sizes, and sizes above counts. @param {number} index */
function weightOrder(index) {
    const { amount = -1, unit = "" } = weightOf(index) ?? {};
    return amount + ["bytes", "ns"].indexOf(unit) * 2 ** 50;
}

const longestLabel = kinds.reduce((most, { label }) => Math.max(most, label.length), 0);

/** @type {import("../parts/grid.js").Column<number>[]} */
const COLUMNS = [
    {
        title: recording.hasTime ? "Time" : "Sample",
        help: recording.hasTime ? "Since the recording began, as in the timeline" : "",
        width: "122px",
        isNumber: true,
        cell: (index) => formatInstant(timeOf(index)),
        value: timeOf,
    },
    {
        title: "CPU",
        width: "56px",
        isNumber: true,
        cell: (index) => String(cpuOf(index)),
        value: cpuOf,
        spare: 3,
    },
    {
        ...textColumn("Thread", "minmax(110px, 1.4fr)", (index) => threadLabel(threadOf(index))),
        spare: 2,
    },
    textColumn(
        "Type",
        `${Math.min(Math.max(longestLabel * 7 + 20, 80), 180)}px`,
        (index) => kindOf(index).label,
    ),
    {
        title: "Weight",
        help: "How long it took, or else its size, or else how many samples it stands for",
        width: "84px",
        isNumber: true,
        cell: weightCell,
        value: weightOrder,
    },
    {
        title: "In",
        width: "minmax(120px, 1fr)",
        cell: (index) => stackOf(index) !== 0 && functionLabel(functions[leafOf(stackOf(index))]),
        value: (index) => (stackOf(index) === 0 ? "" : functions[leafOf(stackOf(index))].name),
        spare: 1,
    },
    {
        title: "Details",
        width: "minmax(170px, 2.6fr)",
        cell: detailsCell,
        value: (index) => strings[nameOf(index)],
    },
];

/** A file operation and a span's end come at the end of what they took. @param {number} index */
function occasionOf(index) {
    const { kind, time, thread } = eventAt(index);
    const weight = weightOf(index);
    const duration = weight?.unit === "ns" && kind.type !== "sample" ? weight.amount : 0;
    const isAtItsEnd = ["filesystem", "signpost", "interrupts_off"].includes(kind.type);
    return { thread, duration, time: isAtItsEnd ? time - duration : time };
}

/** @param {number} index */
function describe(index) {
    const { kind, row, time, thread, cpu, stack, name } = eventAt(index);
    return [
        make("header", {}, make("h2", {}, name ? `${kind.label}: ${name}` : kind.label)),
        make("p", "faint", `${formatInstant(time)} · ${threadLabel(thread)} · CPU ${cpu}`),
        make(
            "p",
            "origin",
            button("link", () => showInChart(occasionOf(index)), "Show in the flame chart"),
        ),
        facts(
            fieldsOf(kind, row).map((field) => [
                field.name,
                field.text && rounded(field.text, field.exact),
            ]),
        ),
        stackSection(stack),
    ];
}

function whyNoEvents() {
    const chosen = kinds.filter((_, i) => [-1, i].includes(indexIn(state.kind, kinds.length)));
    if (state.name && !state.search && chosen.some(({ table }) => selectedRows(table).length > 0))
        return `The selection has no event of ${state.name}.`;
    return whyNone({
        noun: state.kind && chosen.length === 1 ? `${chosen[0].label} events` : "events",
        tables: chosen.map(({ table }) => table),
        types: kinds.length > 0 ? chosen.map(({ type }) => type) : Object.keys(recording.types),
    });
}

/** @returns {import("../parts/frame.js").View} */
export function eventsView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Events", {
        usualSort: "none",
        choose: (index) => adjust({ row: String(index) }),
        open: (index) => showInChart(occasionOf(index)),
    });
    const panel = make("aside", { class: "panel", "aria-label": "Event" });
    /** @type {[string, string][]} */
    const choices = kinds.map(({ label, table }, i) => [
        String(i),
        `${label} (${formatCount(table.rows)})`,
    ]);
    choices.sort((a, b) => a[1].localeCompare(b[1]));
    const chooser = menu("Type of event", [["", "all types"], ...choices], (kind) =>
        update({ kind, name: "" }),
    );
    const named = button({ class: "chip", title: "Stop narrowing to this" }, () =>
        update({ name: "" }),
    );
    const frame = new Frame([grid.element], { panel, controls: [named, chooser] });

    const render = () => {
        const events = listedEvents();
        const asked = indexIn(state.row, tables.order.rows);
        const isListed = events.includes(asked);
        grid.show(COLUMNS, events, (index) => !isListed || index === asked);
        const chosen = grid.rows[grid.chosen];
        named.hidden = !state.name;
        fill(named, make("span", {}, state.name), make("i", {}, "×"));
        chooser.value = state.kind;
        frame.explain(
            counted(events.length, "event"),
            "Search for a word, a number, an address or an error's name.",
            events.length === 0 && whyNoEvents(),
        );
        fill(panel, ...(chosen === undefined ? [] : describe(chosen)));
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
