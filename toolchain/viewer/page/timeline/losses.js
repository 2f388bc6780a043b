// The gaps in which events were lost, drawn across all tracks.
import { strings, tables } from "../data/recording.js";
import { formatCount } from "../parts/format.js";
import { color } from "../parts/paint.js";

const MARK_WIDTH = 2;
/** How many pixels from a gap the mouse may be. */
const REACH = 5;

/** @typedef {import("../parts/axis.js").Axis} Axis */

const { losses } = tables;

/** Those in sight, in pixels. @param {Axis} axis */
function gapsIn(axis) {
    const [time, duration] = [losses.numbers("time"), losses.numbers("duration")];
    return [...time.keys()]
        .filter((row) => time[row] < axis.to && time[row] + duration[row] >= axis.from)
        .map((row) => ({ row, ...axis.place({ from: time[row], to: time[row] + duration[row] }) }));
}

/**
 * A line where each gap begins, and a tint as far as it lasts.
 * @param {CanvasRenderingContext2D} pen
 * @param {Axis} axis
 * @param {number} height
 */
export function paintLosses(pen, axis, height) {
    const [lines, tints] = [new Path2D(), new Path2D()];
    for (const { x, width } of gapsIn(axis)) {
        lines.rect(Math.min(Math.floor(x), axis.width - MARK_WIDTH), 0, MARK_WIDTH, height);
        tints.rect(x, 0, width, height);
    }
    pen.fillStyle = color("loss-area");
    pen.fill(tints);
    pen.fillStyle = color("loss");
    pen.fill(lines);
}

/** @param {Axis} axis @param {number} x @returns {import("../parts/tooltip.js").Tip | undefined} */
export function describeLoss(axis, x) {
    /** @type {Map<string, number>} */
    const byType = new Map();
    for (const gap of gapsIn(axis)) {
        if (x < gap.x - REACH || x > gap.x + gap.width + REACH) continue;
        const type = strings[losses.indexes("name")[gap.row]];
        byType.set(type, (byType.get(type) ?? 0) + losses.numbers("count")[gap.row]);
    }
    if (byType.size === 0) return undefined;
    return {
        title: "Events were lost here",
        facts: [...byType].map(([type, lost]) => [type, formatCount(lost)]),
    };
}
