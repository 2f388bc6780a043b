// Which threads the flame chart has, where their bands lie, and how they are painted.
import { foldsProfiler } from "../data/folding.js";
import { historyOf, runningTable } from "../data/history.js";
import { memo } from "../data/memo.js";
import { recording, tables, threadLabel } from "../data/recording.js";
import { rowsAround, rowsOf } from "../data/rows.js";
import { picked } from "../data/selection.js";
import { state } from "../data/state.js";
import { levelsOf } from "../parts/bars.js";
import { color, fillBox, labelBox, ROW_HEIGHT } from "../parts/paint.js";
import { spanBand, tracedBand } from "./bands.js";
import { HistoryBand } from "./history_band.js";

export const TITLE_HEIGHT = 26;
export const MOST_THREADS = 64;

/**
 * @typedef {import("./bands.js").Band} Band
 * @typedef {import("../parts/axis.js").Axis} Axis
 * @typedef {import("./bands.js").Drawing & {band: Band, top: number, bottom: number, title: string}} Placed
 */

/** @param {import("../data/columns.js").Table | undefined} table @param {number} thread */
const countIn = (table, thread) => (table ? rowsOf(table, "thread", thread).length : 0);

/** The bands of each picked thread that has any. */
export const threadBands = memo(
    () => [picked(), runningTable(), state.side, foldsProfiler()],
    () =>
        [...recording.threads.keys()]
            .filter((thread) => picked().threads[thread])
            .map((thread) => [
                ...(countIn(tables.spans, thread) ? [spanBand(thread)] : []),
                ...(countIn(tables.calls, thread) ? [tracedBand(thread)] : []),
                ...(historyOf(thread).count ? [new HistoryBand(thread)] : []),
            ])
            .filter((bands) => bands.length > 0),
);

/** The threads' bands, the busiest thread in a range first. @param {import("../data/range.js").Range} range */
export function busiestFirst(range) {
    const busyIn = (
        /** @type {import("../data/columns.js").Table | undefined} */ table,
        /** @type {number} */ thread,
    ) => (table ? rowsAround(table, rowsOf(table, "thread", thread), range).length : 0);
    const busy = recording.threads.map(({ isIdle }, thread) =>
        isIdle ? -1 : busyIn(runningTable(), thread) + busyIn(tables.calls, thread),
    );
    return [...threadBands()].sort((a, b) => busy[b[0].thread] - busy[a[0].thread]);
}

/** @param {Axis} axis @param {Band[][]} order */
export function layOut(axis, order) {
    /** @type {Placed[]} */
    const placed = [];
    let [threads, bottom, isCut] = [0, 0, false];
    for (const bands of order) {
        const drawn = bands
            .map((band) => ({ band, ...band.draw(axis) }))
            .filter(({ bars }) => bars.length > 0);
        if (drawn.length === 0) continue;
        if ((isCut = threads === MOST_THREADS)) break;
        threads++;
        drawn.forEach((drawing, i) => {
            const { thread, note } = drawing.band;
            const hasTitle = i === 0 || note || drawn[i - 1].band.note;
            const title = hasTitle ? [threadLabel(thread), note].filter(Boolean).join(" · ") : "";
            const top = bottom + (title ? TITLE_HEIGHT : 0);
            bottom = top + levelsOf(drawing.bars) * ROW_HEIGHT;
            placed.push({ ...drawing, top, bottom, title });
        });
    }
    return { axis, placed, threads, bottom, isCut };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Placed} placed
 * @param {Axis} axis
 * @param {{top: number, height: number}} sight
 */
export function paintBand(pen, { band, bars, veils, title, ...placed }, axis, { top, height }) {
    if (placed.bottom < top || placed.top - TITLE_HEIGHT > top + height) return;
    pen.fillStyle = color("text");
    pen.fillText(title, 10, placed.top - top - TITLE_HEIGHT / 2 + 2);
    const boxes = [];
    for (const bar of bars) {
        const y = placed.top + bar.depth * ROW_HEIGHT - top;
        if (y <= -ROW_HEIGHT || y >= height) continue;
        const { x, width } = axis.place(bar);
        boxes.push({ x, y, width, height: ROW_HEIGHT, bar, fill: band.color(bar) });
    }
    for (const box of boxes) fillBox(pen, box, box.fill);
    pen.fillStyle = color("gap");
    for (const { x, width } of veils.map((veil) => axis.place(veil))) {
        const [left, y] = [Math.round(x), placed.top + ROW_HEIGHT];
        pen.fillRect(left, y - top, Math.round(x + width) - left, placed.bottom - y);
    }
    for (const box of boxes) labelBox(pen, box, box.fill, band.name(box.bar));
}
