// An arrow for each wake-up: from the thread or handler that made it, to where the woken thread runs.
import { recording, tables } from "../data/recording.js";
import { firstWhere } from "../data/rows.js";
import { color } from "../parts/paint.js";

/** With more than this many in sight, only the one under the mouse is drawn. */
const MOST_ARROWS = 20;
const HEAD = 6;
const HEAD_ANGLE = 0.45;

const { wakeups } = tables;

/** @param {import("../parts/axis.js").Axis} axis */
function rowsInSight({ from, to }) {
    const time = wakeups.numbers("time");
    const [first, end] = [from, to].map((moment) =>
        firstWhere(wakeups.rows, (row) => time[row] >= moment),
    );
    return end - first > MOST_ARROWS
        ? []
        : Array.from({ length: end - first }, (_, i) => first + i);
}

/** @param {CanvasRenderingContext2D} pen @param {number[]} tail @param {number[]} head */
function paintArrow(pen, [fromX, fromY], [toX, toY]) {
    const angle = Math.atan2(toY - fromY, toX - fromX);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.lineTo(toX, toY);
    pen.stroke();
    pen.beginPath();
    pen.arc(fromX, fromY, 2, 0, 2 * Math.PI);
    pen.moveTo(toX, toY);
    for (const side of [angle - HEAD_ANGLE, angle + HEAD_ANGLE])
        pen.lineTo(toX - HEAD * Math.cos(side), toY - HEAD * Math.sin(side));
    pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {import("../parts/axis.js").Axis} axis
 * @param {{ofThread: (thread: number) => number, ofHandlers: (cpu: number) => number}} heights
 * @param {number | undefined} pointedAt a row of the table "wakeups"
 */
export function paintArrows(pen, axis, heights, pointedAt) {
    const [time, duration] = [wakeups.numbers("time"), wakeups.numbers("duration")];
    const [thread, cpu, waker] = ["thread", "cpu", "otherThread"].map((name) =>
        wakeups.indexes(name),
    );
    pen.strokeStyle = pen.fillStyle = color("arrow");
    for (const row of [...rowsInSight(axis), ...(pointedAt === undefined ? [] : [pointedAt])]) {
        const tail =
            waker[row] < recording.threads.length
                ? heights.ofThread(waker[row])
                : heights.ofHandlers(cpu[row]);
        pen.lineWidth = row === pointedAt ? 2.5 : 1.25;
        paintArrow(
            pen,
            [axis.xOf(time[row]), tail],
            [axis.xOf(time[row] + duration[row]), heights.ofThread(thread[row])],
        );
    }
}
