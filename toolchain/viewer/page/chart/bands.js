// The bands of the flame chart: what each has to draw, and how its boxes are found one by one.
import { strings, functions, OUTCOME, tables } from "../data/recording.js";
import { firstWhere, rowsOf } from "../data/rows.js";
import { isFound } from "../data/search.js";
import { state } from "../data/state.js";
import { barsOfIntervals } from "../parts/bars.js";
import { functionOrigin, timeFacts } from "../parts/figures.js";
import { occasionAt } from "../parts/links.js";
import { colorOfFunction } from "../parts/paint.js";

/**
 * @typedef {import("../parts/axis.js").Axis} Axis
 * @typedef {import("../parts/bars.js").Bar} Bar
 * @typedef {import("../data/range.js").Range} Range
 *
 * @typedef {object} Box One call, span or wait, with its exact times. Narrow ones may share a bar.
 * @property {number} from
 * @property {number} to
 * @property {number} depth
 * @property {number} index by which its band knows it
 * @property {import("../parts/tooltip.js").Tip} tip
 * @property {number} [func]
 * @property {import("../parts/links.js").Occasion} [occasion] its event
 * @property {number} [wakeup] for a wait: the row of the wake-up that ended it
 *
 * @typedef {object} Drawing What a band draws along one axis.
 * @property {Bar[]} bars
 * @property {Range[]} veils where the bars below the first row are faded
 * @property {(bar: Bar, time: number) => Box} boxOf
 *
 * @typedef {object} Band Boxes of one sort, on one thread.
 * @property {number} thread
 * @property {string} note for the thread's title
 * @property {(axis: Axis) => Drawing} draw
 * @property {(bar: Bar) => string} name
 * @property {(bar: Bar) => string} color
 * @property {(box: Box, step: number) => Box | undefined} beside the next at its depth, either way
 * @property {(time: number, depth: number) => Box | undefined} boxAt
 * @property {(range: Range, most: number) => (() => Box)[]} matches
 */

/**
 * @param {import("../data/columns.js").Table} table of intervals that nest
 * @param {number} thread
 * @param {(row: number) => string} nameOf
 * @param {(row: number) => string} colorOf
 * @param {(row: number, range: Range) => Omit<Box, "from" | "to" | "depth" | "index">} describe
 * @returns {Band}
 */
function intervalBand(table, thread, nameOf, colorOf, describe) {
    const rows = rowsOf(table, "thread", thread);
    const [time, duration, depths] = [
        table.numbers("time"),
        table.numbers("duration"),
        table.indexes("depth"),
    ];
    const rangeOf = (/** @type {number} */ row) => ({
        from: time[row],
        to: time[row] + duration[row],
    });
    const boxOf = (/** @type {number | undefined} */ row) =>
        row === undefined
            ? undefined
            : { ...rangeOf(row), depth: depths[row], index: row, ...describe(row, rangeOf(row)) };
    const foundIn = (/** @type {Range} */ { from, to }) =>
        rows.filter(
            (row) =>
                time[row] < to && time[row] + duration[row] >= from && colorOf(row) === "found",
        );
    return {
        thread,
        note: "",
        draw: (axis) => ({
            bars: [rows, ...(state.search ? [foundIn(axis)] : [])].flatMap((some) =>
                barsOfIntervals(table, some, axis),
            ),
            veils: [],
            boxOf: (bar) => /** @type {Box} */ (boxOf(bar.source)),
        }),
        name: (bar) => nameOf(bar.source),
        color: (bar) => colorOf(bar.source),
        beside({ index, depth }, step) {
            let at = firstWhere(rows.length, (i) => rows[i] >= index) + step;
            while (at in rows && depths[rows[at]] !== depth) at += step;
            return boxOf(rows[at]);
        },
        boxAt: (moment, depth) =>
            boxOf(rows.find((row) => depths[row] === depth && time[row] + duration[row] > moment)),
        matches: (range, most) =>
            Array.from(
                foundIn(range).subarray(0, most),
                (row) => () => /** @type {Box} */ (boxOf(row)),
            ),
    };
}

/** @param {number} thread */
export function spanBand(thread) {
    const { spans } = tables;
    const nameOf = (/** @type {number} */ row) => strings[spans.indexes("name")[row]];
    const colorOf = (/** @type {number} */ row) =>
        state.search ? (isFound(nameOf(row)) ? "found" : "faded") : "span";
    return intervalBand(spans, thread, nameOf, colorOf, (row, range) => {
        const hasEnded = spans.indexes("outcome")[row] !== OUTCOME.unfinished;
        return {
            tip: {
                title: `Span ${nameOf(row)}`,
                facts: timeFacts(range, hasEnded ? "For" : "Never ended; seen for"),
            },
            occasion: occasionAt(spans, row, "signpost"),
        };
    });
}

/** The calls of a branch trace. @param {number} thread @returns {Band} */
export function tracedBand(thread) {
    const { calls } = tables;
    const functionOf = calls.indexes("name");
    const nameOf = (/** @type {number} */ row) => functions[functionOf[row]].name;
    const colorOf = (/** @type {number} */ row) => colorOfFunction(functionOf[row]);
    const band = intervalBand(calls, thread, nameOf, colorOf, (row, range) => ({
        tip: {
            title: nameOf(row),
            facts: [...timeFacts(range, "Exactly"), ["In", functionOrigin(functionOf[row])]],
        },
        func: functionOf[row],
    }));
    return { ...band, note: "every call, traced" };
}
