// The lanes that a track is made of: each draws one sort of thing against time, and explains it.
import { once } from "../data/memo.js";
import { functions, OUTCOME, recording, strings, tables } from "../data/recording.js";
import { firstWhere, rowsAround } from "../data/rows.js";
import { sampleLengths, samples } from "../data/samples.js";
import { kernelStacks } from "../data/selection.js";
import { leafOf } from "../data/stacks.js";
import { barAt, barsOfIntervals } from "../parts/bars.js";
import { formatAmount } from "../parts/format.js";
import { formatLength, formatMoment } from "../parts/time.js";
import { occasionAt, showEvent } from "../parts/links.js";
import { color, paintBox, setFontSize } from "../parts/paint.js";

const GRAPH_HEIGHT = 20;
const STRIP_HEIGHT = 6;
const BAR_HEIGHT = 14;
const LEAST_BAR_HEIGHT = 4;
const MOST_LEVELS = 3;
const FAINTEST = 0.6;
const LEAST_COVERAGE = 0.05;
/** How many pixels from the mouse a mark may be. */
const REACH = 3;

/**
 * @typedef {import("../data/columns.js").Table} Table
 * @typedef {import("../parts/axis.js").Axis} Axis
 * @typedef {import("../parts/tooltip.js").Tip} Tip
 *
 * @typedef {object} Lane
 * @property {number} height
 * @property {(pen: CanvasRenderingContext2D, axis: Axis) => void} paint from y = 0 down
 * @property {(axis: Axis, x: number, y: number) => Tip | undefined} describe
 *
 * @typedef {object} Marks Rows of a table, which do not overlap within a thread.
 * @property {Table} table
 * @property {Uint32Array} rows
 * @property {() => Float64Array | null} lengths
 * @property {(row: number) => number} shadeOf an index into the lane's colors
 * @property {(row: number) => Tip} describe
 */

/**
 * For each pixel and color, how much of the pixel's time the marks cover. A mark that takes no time
 * adds a little, so that it shows.
 * @param {Omit<Marks, "describe">[]} allMarks
 * @param {number} colors
 * @param {Axis} axis
 */
function measureCoverage(allMarks, colors, axis) {
    const width = Math.ceil(axis.width);
    const coverage = new Float32Array(width * colors);
    for (const { table, rows, lengths, shadeOf } of allMarks) {
        const [time, length] = [table.numbers("time"), lengths()];
        const near = rowsAround(table, rows, axis);
        for (let i = 0; i < near.length; i++) {
            const row = near[i];
            const left = axis.xOf(time[row]);
            const right = left + (length ? length[row] / axis.grain : LEAST_COVERAGE);
            const shade = shadeOf(row);
            for (let x = Math.max(Math.floor(left), 0); x < right && x < width; x++)
                coverage[x * colors + shade] += Math.min(right, x + 1) - Math.max(left, x);
        }
    }
    return coverage;
}

/**
 * The mark under the mouse, or else one within reach.
 * @param {Marks[]} allMarks
 * @param {Axis} axis
 * @param {number} x
 */
function describeMarkAt(allMarks, axis, x) {
    const moment = axis.timeAt(x);
    let best = { distance: REACH * axis.grain, tip: /** @type {Tip | undefined} */ (undefined) };
    for (const { table, rows, lengths, describe } of allMarks) {
        const time = table.numbers("time");
        const next = firstWhere(rows.length, (i) => time[rows[i]] > moment);
        for (const row of rows.subarray(Math.max(next - 1, 0), next + 1)) {
            const end = time[row] + (lengths()?.[row] ?? 0);
            const distance = Math.max(time[row] - moment, moment - end, 0);
            if (distance < best.distance) best = { distance, tip: describe(row) };
        }
    }
    return best.tip;
}

/** The start of a tooltip's facts. @param {Table} table @param {number} row @returns {Tip["facts"]} */
export function whenAndWhere(table, row) {
    const stack = table.has("stack") ? table.indexes("stack")[row] : 0;
    return [
        ["At", formatMoment(table.numbers("time")[row])],
        ["For", table.has("duration") && formatLength(table.numbers("duration")[row])],
        ["In", stack !== 0 && functions[leafOf(stack)].name],
    ];
}

/** A syscall, span or probed call. @param {Table} table @param {number} row @param {string} sort @param {string} type @returns {Tip} */
export function describeInterval(table, row, sort, type) {
    const outcome = table.indexes("outcome")[row];
    const isUnfinished = outcome === OUTCOME.unfinished;
    return {
        open: () => showEvent(occasionAt(table, row, type)),
        title: `${sort} ${strings[table.indexes("name")[row]]}`.trim(),
        facts: [
            ...whenAndWhere(table, row).filter(([name]) => name !== "For" || !isUnfinished),
            [
                "Outcome",
                isUnfinished ? "no end was seen" : outcome === OUTCOME.failed && "an error",
            ],
        ],
    };
}

const ACTIVITY_COLORS = ["user", "kernel", "idle"];
const isIdle = Uint8Array.from(recording.threads, (thread) => Number(thread.isIdle));

/** Each sample's index into ACTIVITY_COLORS. */
const sampleShades = once(() => {
    const [stack, thread] = [samples.indexes("stack"), samples.indexes("thread")];
    const [shades, isKernel] = [new Uint8Array(samples.rows), kernelStacks()];
    for (let row = 0; row < shades.length; row++)
        shades[row] = isIdle[thread[row]] ? 2 : isKernel[stack[row]];
    return shades;
});

/**
 * How busy something was, by its samples: user code at the bottom, the kernel on top of it.
 * @param {Uint32Array} rows
 * @param {number} cpus how many it could use at once, which is the full height
 * @returns {Lane}
 */
export function activityLane(rows, cpus) {
    const shades = sampleShades();
    /** @type {Marks} */
    const marks = {
        table: samples,
        rows,
        lengths: sampleLengths,
        shadeOf: (row) => shades[row],
        describe: (row) => ({
            title: ["Sample in user code", "Sample in the kernel", "Idle sample"][shades[row]],
            facts: whenAndWhere(samples, row),
            open: () => showEvent(occasionAt(samples, row, "sample")),
        }),
    };
    const paint = (/** @type {CanvasRenderingContext2D} */ pen, /** @type {Axis} */ axis) => {
        const colors = ACTIVITY_COLORS.length;
        const coverage = measureCoverage([marks], colors, axis);
        const tops = new Float32Array(coverage.length / colors).fill(GRAPH_HEIGHT);
        ACTIVITY_COLORS.forEach((name, shade) => {
            pen.fillStyle = color(name);
            for (let x = 0, at = 0; at < coverage.length; x++, at += colors) {
                const full = Math.max(coverage[at] + coverage[at + 1] + coverage[at + 2], cpus);
                const height = (GRAPH_HEIGHT * coverage[at + shade]) / full;
                if (height > 0) pen.fillRect(x, (tops[x] -= height), 1, height);
            }
        });
    };
    return { height: GRAPH_HEIGHT, paint, describe: (axis, x) => describeMarkAt([marks], axis, x) };
}

/**
 * A thin strip: each pixel has the color that covers most of it, the deeper the more it covers.
 * @param {string[]} colors
 * @param {Marks[]} allMarks
 * @returns {Lane}
 */
export function stripLane(colors, allMarks) {
    const paint = (/** @type {CanvasRenderingContext2D} */ pen, /** @type {Axis} */ axis) => {
        const coverage = measureCoverage(allMarks, colors.length, axis);
        for (let x = 0; x * colors.length < coverage.length; x++) {
            const shares = coverage.subarray(x * colors.length, (x + 1) * colors.length);
            const most = Math.max(...shares);
            if (most === 0) continue;
            pen.globalAlpha = Math.min(FAINTEST + shares.reduce((sum, share) => sum + share), 1);
            pen.fillStyle = color(colors[shares.indexOf(most)]);
            pen.fillRect(x, 0, 1, STRIP_HEIGHT - 1);
        }
        pen.globalAlpha = 1;
    };
    return {
        height: STRIP_HEIGHT,
        paint,
        describe: (axis, x) => describeMarkAt(allMarks, axis, x),
    };
}

/**
 * Named intervals that nest. The flame chart has room for more levels.
 * @param {Table} table
 * @param {Uint32Array} rows
 * @param {string} fill
 * @param {string} sort
 * @param {string} type of its events
 * @returns {Lane}
 */
export function barLane(table, rows, fill, sort, type) {
    const [depth, name] = [table.indexes("depth"), table.indexes("name")];
    const levels = Math.min(
        rows.reduce((most, row) => Math.max(most, depth[row]), 0) + 1,
        MOST_LEVELS,
    );
    const marks = {
        table,
        rows,
        lengths: () => table.numbers("duration"),
        shadeOf: (/** @type {number} */ row) => Math.min(depth[row], levels),
    };
    return {
        height: levels * BAR_HEIGHT,
        paint(pen, axis) {
            setFontSize(pen, 10.5);
            const coverage = measureCoverage([marks], levels + 1, axis);
            for (const bar of barsOfIntervals(table, rows, axis)) {
                if (bar.depth >= levels) continue;
                const place = { ...axis.place(bar), y: bar.depth * BAR_HEIGHT, height: BAR_HEIGHT };
                // Many brief ones would look like one that never ends, so each is as tall as its pixel is full.
                if (bar.to - bar.from < axis.grain) {
                    const share = coverage[Math.floor(place.x) * (levels + 1) + bar.depth] ?? 0;
                    place.height = Math.max(Math.min(share, 1) * BAR_HEIGHT, LEAST_BAR_HEIGHT);
                    place.y += BAR_HEIGHT - place.height;
                }
                paintBox(pen, place, fill, strings[name[bar.source]]);
            }
        },
        describe(axis, x, y) {
            const bar = barAt(
                barsOfIntervals(table, rows, axis),
                axis,
                x,
                Math.floor(y / BAR_HEIGHT),
            );
            return bar && describeInterval(table, bar.source, sort, type);
        },
    };
}

/**
 * The size of a heap: in each pixel, the most that it held.
 * @param {Uint32Array} rows
 * @param {number} peak
 * @returns {Lane}
 */
export function heapLane(rows, peak) {
    const [time, size] = [tables.heaps.numbers("time"), tables.heaps.numbers("size")];
    const countBefore = (/** @type {number} */ moment) =>
        firstWhere(rows.length, (i) => time[rows[i]] >= moment);
    return {
        height: GRAPH_HEIGHT,
        paint(pen, axis) {
            for (let x = 0, next = countBefore(axis.from); x < axis.width; x++) {
                let most = next > 0 ? size[rows[next - 1]] : 0;
                for (
                    const end = axis.timeAt(x + 1);
                    next < rows.length && time[rows[next]] < end;
                    next++
                )
                    most = Math.max(most, size[rows[next]]);
                if (most === 0) continue;
                const height = Math.max((GRAPH_HEIGHT * most) / peak, 1);
                pen.fillStyle = color("heap-area");
                pen.fillRect(x, GRAPH_HEIGHT - height, 1, height);
                pen.fillStyle = color("heap");
                pen.fillRect(x, GRAPH_HEIGHT - height, 1, Math.min(height, 1.5));
            }
            setFontSize(pen, 10.5);
            pen.fillStyle = color("text");
            pen.fillText(`peak ${formatAmount(peak, "bytes")}`, 6, GRAPH_HEIGHT / 2);
        },
        describe(axis, x) {
            const moment = axis.timeAt(x);
            const held = size[rows[countBefore(moment) - 1]] ?? 0;
            return {
                title: `${formatAmount(held, "bytes")} in use`,
                facts: [
                    ["At", formatMoment(moment, axis.grain)],
                    ["Peak", formatAmount(peak, "bytes")],
                ],
            };
        },
    };
}
