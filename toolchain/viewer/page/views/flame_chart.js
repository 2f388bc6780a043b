// The flame chart: each thread's stacks in time order, over the selected range.
import { memo } from "../data/memo.js";
import { moved, parseRange, rangeText } from "../data/range.js";
import {
    amountsOf,
    functions,
    recording,
    strings,
    tables,
    threadLabel,
} from "../data/recording.js";
import { rowsOf } from "../data/rows.js";
import { lengthsOf } from "../data/samples.js";
import { currentWeight, picked, rowTest, selection } from "../data/selection.js";
import { adjust, preview, state, update } from "../data/state.js";
import { Axis, onDrag, onWheel } from "../parts/axis.js";
import { barAt, barsOfIntervals, barsOfStacks, levelsOf } from "../parts/bars.js";
import { key, make } from "../parts/dom.js";
import { colorKeys, functionOrigin } from "../parts/figures.js";
import { counted, formatLength, formatMoment } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import {
    beginPainting,
    color,
    colorOfFunction,
    fillBox,
    labelBox,
    pointIn,
    ROW_HEIGHT,
} from "../parts/paint.js";
import { Scroller } from "../parts/scroller.js";
import { addTooltip } from "../parts/tooltip.js";
import { describeInterval } from "../timeline/lanes.js";

const TITLE_HEIGHT = 26;
const MOST_THREADS = 64;

/**
 * @typedef {import("../parts/bars.js").Bar} Bar
 *
 * @typedef {object} Band Bars of one sort, on one thread.
 * @property {Bar[]} bars
 * @property {import("../data/range.js").Range[]} [gaps] where the bars only bridge two events
 * @property {(bar: Bar) => string} name
 * @property {(bar: Bar) => string} color
 * @property {(bar: Bar) => import("../parts/tooltip.js").Tip} describe
 *
 * @typedef {Band & {top: number, bottom: number, title: string}} PlacedBand
 */

/** @param {number} thread @param {Axis} axis @returns {Band} */
function spanBand(thread, axis) {
    const { spans } = tables;
    return {
        bars: barsOfIntervals(spans, rowsOf(spans, "thread", thread), axis),
        name: (bar) => strings[spans.indexes("name")[bar.source]],
        color: () => "span",
        describe: (bar) => describeInterval(spans, bar.source, "Span"),
    };
}

/**
 * @param {Bar[]} bars
 * @param {(source: number) => number} functionOf
 * @param {string} lasts how to introduce a bar's length
 * @returns {Band}
 */
function callBand(bars, functionOf, lasts) {
    const name = (/** @type {Bar} */ bar) => functions[functionOf(bar.source)].name;
    return {
        bars,
        name,
        color: (bar) => colorOfFunction(functionOf(bar.source)),
        describe: (bar) => ({
            title: name(bar),
            facts: [
                ["From", formatMoment(bar.from, (bar.to - bar.from) / 100)],
                [lasts, formatLength(bar.to - bar.from)],
                ["In", functionOrigin(functionOf(bar.source))],
            ],
        }),
    };
}

/** A thread's rows in the table "calls", which a branch trace gives; they replace its samples. */
function tracedRows(/** @type {number} */ thread) {
    const isTraced = "calls" in tables && currentWeight() === recording.weights[0];
    return isTraced ? rowsOf(tables.calls, "thread", thread) : new Uint32Array();
}

/** @param {number} thread @param {Axis} axis */
function stackBand(thread, axis) {
    if (tracedRows(thread).length > 0) {
        const bars = barsOfIntervals(tables.calls, tracedRows(thread), axis);
        return callBand(bars, (row) => tables.calls.indexes("name")[row], "Exactly");
    }
    const table = amountsOf(currentWeight());
    const lengths = lengthsOf(currentWeight());
    const { bars, gaps } = barsOfStacks(
        table,
        rowsOf(table, "thread", thread),
        lengths,
        rowTest(table),
        axis,
    );
    return { ...callBand(bars, (func) => func, "Seen here for"), gaps };
}

/** The picked threads, the busiest first, so that they keep their order as the range moves. */
const busyThreads = memo(
    () => [picked(), currentWeight()],
    () => {
        const table = amountsOf(currentWeight());
        const events = recording.threads.map(
            (_, thread) => rowsOf(table, "thread", thread).length + tracedRows(thread).length,
        );
        const rank = (/** @type {number} */ i) => (recording.threads[i].isIdle ? 0 : events[i]);
        return [...events.keys()]
            .filter((thread) => picked().threads[thread] && events[thread] > 0)
            .sort((a, b) => rank(b) - rank(a));
    },
);

/** @param {Axis} axis */
function layOut(axis) {
    /** @type {PlacedBand[]} */
    const bands = [];
    let threads = 0;
    let bottom = 0;
    for (const thread of busyThreads()) {
        const stacks = stackBand(thread, axis);
        if (stacks.bars.length === 0 || ++threads > MOST_THREADS) continue;
        let title =
            threadLabel(thread) + (tracedRows(thread).length > 0 ? " · every call, traced" : "");
        bottom += TITLE_HEIGHT;
        for (const band of [spanBand(thread, axis), stacks]) {
            const top = bottom;
            bottom += levelsOf(band.bars) * ROW_HEIGHT;
            bands.push({ ...band, top, bottom, title });
            title = "";
        }
    }
    return { axis, bands, threads, bottom };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {PlacedBand} band
 * @param {Axis} axis
 * @param {Scroller} scroller
 */
function paintBand(pen, band, axis, { top, height }) {
    pen.fillStyle = color("text");
    pen.fillText(band.title, 10, band.top - top - TITLE_HEIGHT / 2 + 2);
    const boxes = band.bars
        .map((bar) => ({
            bar,
            ...axis.place(bar),
            y: band.top + bar.depth * ROW_HEIGHT - top,
            height: ROW_HEIGHT,
        }))
        .filter(({ y }) => y > -ROW_HEIGHT && y < height);
    for (const box of boxes) fillBox(pen, box, band.color(box.bar));
    pen.fillStyle = color("gap");
    for (const { x, width } of (band.gaps ?? []).map((gap) => axis.place(gap)))
        pen.fillRect(
            Math.round(x),
            band.top - top,
            Math.round(x + width) - Math.round(x),
            band.bottom - band.top,
        );
    for (const box of boxes) labelBox(pen, box, band.color(box.bar), band.name(box.bar));
}

/** @returns {import("../parts/frame.js").View} */
export function flameChartView() {
    const ruler = make("canvas", "ruler");
    const canvas = make("canvas", {
        class: "chart",
        role: "img",
        "aria-label": "Stacks over time",
    });
    const scroller = new Scroller("Flame chart", render);
    scroller.stage.append(canvas);
    const frame = new Frame([make("div", "column", ruler, scroller.element)], {
        controls: [...(tables.spans.rows > 0 ? [key("span", "span")] : []), colorKeys()],
    });
    const layout = memo(
        () => [selection(), currentWeight(), scroller.width],
        () => layOut(new Axis(selection(), scroller.width)),
    );

    function render() {
        const { axis, bands, threads, bottom } = layout();
        const shown = threads > MOST_THREADS ? `The busiest ${MOST_THREADS} of ` : "";
        frame.explain(
            `${shown}${counted(threads, "thread")} over ${formatLength(axis.to - axis.from)}`,
            `${recording.hasTime ? "Time" : "The file"} runs to the right; faded parts have no ${currentWeight().title}. ` +
                "Ctrl+wheel or double-click to zoom, drag to move.",
            threads > 0 ? "" : `There are no ${currentWeight().title} to draw here.`,
        );
        scroller.setContentHeight(bottom + ROW_HEIGHT);
        axis.paintRuler(ruler);
        const pen = beginPainting(canvas, scroller.width, scroller.height);
        axis.paintGrid(pen, 0, scroller.height);
        for (const band of bands) paintBand(pen, band, axis, scroller);
    }

    /** @param {MouseEvent} event */
    function hit(event) {
        const { axis, bands } = layout();
        const point = pointIn(event, canvas);
        const y = point.y + scroller.top;
        const band = bands.find(({ top, bottom }) => top <= y && y < bottom);
        const bar =
            band && barAt(band.bars, axis, point.x, Math.floor((y - band.top) / ROW_HEIGHT));
        return bar && { bar, band };
    }

    addTooltip(canvas, (event) => {
        const found = hit(event);
        return found?.band.describe(found.bar);
    });
    canvas.addEventListener("dblclick", (event) => {
        const found = hit(event);
        if (found) update({ range: rangeText(found.bar) });
    });
    onWheel(canvas, selection, (range) => adjust({ range: rangeText(range) }));
    onDrag(canvas, (start) => {
        const range = parseRange(state.range);
        return {
            move: (x) => preview({ range: rangeText(moved(range, (start - x) / scroller.width)) }),
            end: () => update({}),
            click: () => {},
        };
    });
    return { element: frame.element, render };
}
