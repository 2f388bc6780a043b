// Why a view has nothing to show.
import { amountsOf, recording, tables, threadLabel } from "../data/recording.js";
import { currentWeight, rowTest, selectedRows, selection } from "../data/selection.js";
import { state, update } from "../data/state.js";
import { sums } from "../data/sums.js";
import { button, make } from "./dom.js";
import { counted } from "./format.js";
import { formatLength, formatMoment } from "./time.js";
import { around, occasionAt } from "./links.js";

/**
 * @typedef {import("../data/columns.js").Table} Table
 *
 * @typedef {object} Subject What a view lists.
 * @property {string} noun in the plural
 * @property {Table[]} tables
 * @property {string[]} types of the events that it is made from
 * @property {string} [option] of `sonde record`, which records them
 */

/** The tables of what lasts, by the type of its event, each with a noun. @type {Record<string, [string, Table]>} */
const LASTING = {
    context_switch: ["wait", tables.waits],
    syscall: ["syscall", tables.syscalls],
    probe: ["probed call", tables.probes],
    signpost: ["span", tables.spans],
    interrupt: ["interrupt", tables.interrupts],
};

/** If the range lies inside something that began before it: that, and a way to it. @param {string} type */
function whatGoesOn(type) {
    const [noun, table] = LASTING[type] ?? [];
    if (!table) return undefined;
    const [time, duration, passes] = [
        table.numbers("time"),
        table.numbers("duration"),
        rowTest(table),
    ];
    const { from } = selection();
    const row = time.findIndex(
        (start, i) => start < from && start + duration[i] > from && passes(i),
    );
    if (row < 0) return undefined;
    const occasion = occasionAt(table, row);
    const began = formatMoment(occasion.time, occasion.duration / 100);
    return make(
        "span",
        {},
        `No ${noun} counts in this range, but ${threadLabel(occasion.thread)} is inside one, which ` +
            `began at ${began} and lasts ${formatLength(occasion.duration)}. `,
        occasion.time >= recording.from &&
            button("link", () => update(around(occasion)), "Select all of it"),
    );
}

/** @param {Subject} subject */
function whyNoneInPage({ noun, types, option }) {
    const recorded = types.flatMap((type) => recording.types[type] ?? []);
    const kept = recorded.reduce((sum, type) => sum + type.kept, 0);
    const lost = recorded.reduce((sum, type) => sum + type.lost, 0);
    if (kept > 0 && recording.filter)
        return `This page has no ${noun}: it holds only what${recording.filter} selects.`;
    if (lost > 0) return `This recording has no ${noun}: it lost ${counted(lost, "such event")}.`;
    const advice = option && recorded.length === 0 ? ` Record with ${option}.` : "";
    return `This recording has no ${noun}.${advice}`;
}

/** For a view that has found nothing to list. @param {Subject} subject @returns {import("./dom.js").Content} */
export function whyNone(subject) {
    const { noun, types } = subject;
    if (state.search && subject.tables.some((table) => selectedRows(table).length > 0))
        return `The search finds none of the selected ${noun}.`;
    const goesOn = types.map(whatGoesOn).find(Boolean);
    if (goesOn) return goesOn;
    const hasAny = subject.tables.some((table) => table.rows > 0);
    return hasAny ? `The selection has no ${noun}.` : whyNoneInPage(subject);
}

/** Why a view of the current weight is empty, or "" if it is not. */
export function whyNothingWeighs() {
    const weight = currentWeight();
    if (sums().whole > 0) return "";
    if (selectedRows(amountsOf(weight)).length > 0) return `The selection has no ${weight.title}.`;
    return whyNone({ noun: weight.title, tables: [amountsOf(weight)], types: weight.types });
}

/** The same for a list of functions, which the search may have emptied. @param {number} rows */
export function whyNoFunctions(rows) {
    if (rows > 0 || sums().whole === 0) return whyNothingWeighs();
    if (sums().self(0) === sums().whole) return "None of the selected events has a stack.";
    return "The search finds no function in the selection.";
}
