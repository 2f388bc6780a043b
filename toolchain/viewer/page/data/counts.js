// What only `sonde trace` records: calls by stack, and the cost of one call. Its counts have no times.
import { kinds } from "./events.js";
import { memo, once } from "./memo.js";
import { amountsOf, functions, isTrace, recording, strings, weightNamed } from "./recording.js";
import { countsApply, selectedRows, selection } from "./selection.js";
import { leafOf, stacks } from "./stacks.js";

/** The calls of the picked threads. Undefined where there are no counts for the selection. */
export const countedCalls = memo(
    () => [selection()],
    () => {
        const weight = isTrace && countsApply() && weightNamed("calls");
        if (!weight) return undefined;
        const table = amountsOf(weight);
        const [stack, amount] = [table.indexes("stack"), table.numbers("amount")];
        const [byStack, byFunction] = [
            new Float64Array(stacks.count),
            new Float64Array(functions.length),
        ];
        for (const row of selectedRows(table)) {
            byStack[stack[row]] += amount[row];
            byFunction[leafOf(stack[row])] += amount[row];
        }
        return { byStack, byFunction };
    },
);

/**
 * @typedef {object} Cost In instructions, without interrupts or time switched out.
 * @property {number} index
 * @property {number} func
 * @property {string} of "call", or the sort of trap that it handles
 * @property {number} finished how many calls returned; the figures are of those
 * @property {number} unfinished
 * @property {number} total
 * @property {number} least
 * @property {number} median
 * @property {boolean} isMedianRounded
 * @property {number} most
 * @property {number} longestUnfinished
 * @property {number} stack of the dearest call
 * @property {number} thread
 * @property {number} time
 */

/** For each function and trap handler, over the whole run. */
export const costs = once(() => {
    const index = kinds.findIndex(({ type }) => type === "call_costs");
    if (index < 0) return [];
    const [{ table }, { fields }] = [kinds[index], recording.kinds[index]];
    /** @returns {Cost} */
    const costAt = (/** @type {number} */ row) => {
        const read = (/** @type {string} */ name) =>
            table.numbers(String(fields.findIndex((field) => field.name === name)))[row];
        const stack = table.indexes("stack")[row];
        return {
            index: row,
            func: leafOf(stack),
            of: strings[read("of")],
            finished: read("finished"),
            unfinished: read("unfinished"),
            total: read("total"),
            least: read("least"),
            median: read("median"),
            isMedianRounded: read("is_median_rounded") === 1,
            most: read("most"),
            longestUnfinished: read("longest_unfinished"),
            stack,
            thread: table.indexes("thread")[row],
            time: Math.max(read("dearest_ns") - recording.origin, 0),
        };
    };
    return Array.from({ length: table.rows }, (_, row) => costAt(row));
});

/** A function's cost when it is called, or else when it handles a trap. */
const costByFunction = once(() => {
    /** @type {(Cost | undefined)[]} */
    const byFunction = [];
    for (const cost of costs())
        if (cost.finished > 0 && (!byFunction[cost.func] || cost.of === "call"))
            byFunction[cost.func] = cost;
    return byFunction;
});

/** Undefined if none of its calls returned. @param {number} func */
export const costOf = (func) => costByFunction()[func];
