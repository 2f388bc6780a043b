// Bars against time, from a plain list of intervals or from stacks.
import { rowsAround } from "../data/rows.js";
import { leafOf, stacks } from "../data/stacks.js";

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
 * Joins the stacks of successive events into bars, each with its function as its source.
 * Where events are closer than a pixel, the first in each pixel stands for it. A call that is there
 * on both sides of a gap, as when its thread was preempted, goes on through it.
 * @param {Table} table
 * @param {Uint32Array} rows of one thread
 * @param {Float64Array | null} lengths
 * @param {(row: number) => boolean} passes
 * @param {Axis} axis
 */
export function barsOfStacks(table, rows, lengths, passes, axis) {
    const [time, stack] = [table.numbers("time"), table.indexes("stack")];
    /** @type {Bar[]} */
    const bars = [];
    /** @type {Bar[]} */
    const open = [];
    /** @type {import("../data/range.js").Range[]} */
    const gaps = [];
    const near = rowsAround(table, rows, axis);
    for (let i = 0, covered = 0; i < near.length; i++) {
        const row = near[i];
        const end = time[row] + (lengths ? lengths[row] : 0);
        if ((lengths ? end <= covered : end < covered) || !passes(row)) continue;
        const from = Math.max(time[row], covered);
        const to = Math.max(end, from + axis.grain);
        const path = [];
        for (let at = stack[row]; at !== 0; at = stacks.parent[at]) path.push(leafOf(at));
        path.reverse();
        if (from > covered) gaps.push({ from: covered, to: from });
        let depth = 0;
        for (; depth < path.length && open[depth]?.source === path[depth]; depth++)
            open[depth].to = to;
        for (open.length = depth; depth < path.length; depth++)
            bars.push((open[depth] = { from, to, depth, source: path[depth] }));
        covered = to;
    }
    const isInSight = (/** @type {import("../data/range.js").Range} */ { from, to }) =>
        to > axis.from && from < axis.to;
    return { bars: bars.filter(isInSight), gaps: gaps.filter(isInSight) };
}

/**
 * @param {Bar[]} bars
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
