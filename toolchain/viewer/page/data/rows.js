// Finds the rows of a table that lie in a range of time, or that belong to one track.
import { recording } from "./recording.js";

/** @typedef {import("./columns.js").Table} Table */

/**
 * The first index below `count` that passes a test which all later ones pass too; or `count`.
 * @param {number} count
 * @param {(index: number) => boolean} passes
 */
export function firstWhere(count, passes) {
    let low = 0;
    for (let high = count; low < high;) {
        const middle = (low + high) >>> 1;
        if (passes(middle)) high = middle;
        else low = middle + 1;
    }
    return low;
}

/**
 * Those of `rows` that start in the range, and one more on each side, which may join them.
 * @param {Table} table
 * @param {Uint32Array} rows
 * @param {import("./range.js").Range} range
 */
export function rowsAround(table, rows, { from, to }) {
    const time = table.numbers("time");
    const first = firstWhere(rows.length, (i) => time[rows[i]] >= from);
    const end = firstWhere(rows.length, (i) => time[rows[i]] >= to);
    return rows.subarray(Math.max(first - 1, 0), end + 1);
}

/** A counting sort, which keeps each group in time order. @param {Uint32Array} keys */
export function sortByKey(keys) {
    let highest = 0;
    for (let row = 0; row < keys.length; row++) highest = Math.max(highest, keys[row]);
    const starts = new Uint32Array(highest + 3);
    for (let row = 0; row < keys.length; row++) starts[keys[row] + 2]++;
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    const rows = new Uint32Array(keys.length);
    for (let row = 0; row < keys.length; row++) rows[starts[keys[row] + 1]++] = row;
    return { rows, starts };
}

/** Gives a function that lists the rows of one key. @param {Uint32Array} keys */
export function group(keys) {
    const { rows, starts } = sortByKey(keys);
    return (/** @type {number} */ key) => rows.subarray(starts[key] ?? 0, starts[key + 1] ?? 0);
}

const processOfThread = Uint32Array.from(recording.threads, (thread) => thread.process);

/** @param {Table} table */
function processColumn(table) {
    const column = table.indexes("thread").slice();
    for (let row = 0; row < column.length; row++) column[row] = processOfThread[column[row]];
    return column;
}

/** @type {Map<Table, Record<string, (key: number) => Uint32Array>>} */
const groupings = new Map();

/**
 * The rows that have `key` in a column; "process" will do for a table with threads.
 * @param {Table} table
 * @param {string} column
 * @param {number} key
 */
export function rowsOf(table, column, key) {
    const known = groupings.get(table) ?? {};
    groupings.set(table, known);
    known[column] ??= group(column === "process" ? processColumn(table) : table.indexes(column));
    return known[column](key);
}
