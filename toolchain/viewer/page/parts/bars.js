// Bars against time.

/**
 * @typedef {import("../data/columns.js").Table} Table
 * @typedef {import("./axis.js").Axis} Axis
 * @typedef {{from: number, to: number, depth: number, source: number}} Bar
 */

/**
 * The intervals in sight, each with its row as its source. Of those that share a pixel, only one.
 * @param {Table} table with the columns time, duration and depth
 * @param {Uint32Array} rows
 * @param {Axis} axis
 */
export function barsOfIntervals(table, rows, axis) {
    const [time, duration] = [table.numbers("time"), table.numbers("duration")];
    const depths = table.indexes("depth");
    /** @type {Bar[]} */
    const bars = [];
    /** @type {number[]} */
    const covered = [];
    for (let i = 0; i < rows.length && time[rows[i]] < axis.to; i++) {
        const source = rows[i];
        const [from, depth] = [time[source], depths[source]];
        const to = from + duration[source];
        if (to < (covered[depth] ?? axis.from)) continue;
        covered[depth] = to + axis.grain;
        bars.push({ from, to, depth, source });
    }
    return bars;
}

/**
 * @template {Bar} Some
 * @param {Some[]} bars
 * @param {Axis} axis
 * @param {number} x
 * @param {number} depth
 */
export function barAt(bars, axis, x, depth) {
    const isWithin = (/** @type {Bar} */ bar, /** @type {number} */ slack) =>
        bar.depth === depth && axis.xOf(bar.from) - slack <= x && x < axis.xOf(bar.to) + slack;
    return bars.find((bar) => isWithin(bar, 0)) ?? bars.find((bar) => isWithin(bar, 2));
}

/** @param {Bar[]} bars */
export function levelsOf(bars) {
    return bars.reduce((levels, bar) => Math.max(levels, bar.depth + 1), 0);
}
