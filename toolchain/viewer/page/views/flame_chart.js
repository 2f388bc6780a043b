// The flame chart: one picture of each thread over the selected range.
import {
    busiestFirst,
    layOut,
    MOST_THREADS,
    paintBand,
    threadBands,
    TITLE_HEIGHT,
} from "../chart/layout.js";
import { runningTable } from "../data/history.js";
import { memo } from "../data/memo.js";
import { moved, parseRange, rangeText, scaled } from "../data/range.js";
import { recording, tables } from "../data/recording.js";
import { samples } from "../data/samples.js";
import { MOST_MATCHES } from "../data/search.js";
import { currentWeight, selection } from "../data/selection.js";
import { adjust, preview, state, update } from "../data/state.js";
import { Axis, onDrag, onWheel } from "../parts/axis.js";
import { barAt } from "../parts/bars.js";
import { button, facts, fill, key, make, onKeys } from "../parts/dom.js";
import { whyNone } from "../parts/empty.js";
import { colorKeys, profilerButton } from "../parts/figures.js";
import { counted } from "../parts/format.js";
import { formatLength } from "../parts/time.js";
import { Frame } from "../parts/frame.js";
import { occasionAt, showEvent, showSource } from "../parts/links.js";
import { beginPainting, outlineBox, pointIn, ROW_HEIGHT } from "../parts/paint.js";
import { Scroller } from "../parts/scroller.js";
import { addTooltip } from "../parts/tooltip.js";

/** A box that keys or the search come to is made at least this many pixels wide. */
const NARROWEST_CHOSEN = 4;
/** When it has to be, the range becomes this many times the box. */
const ROOM_AROUND = 20;

/**
 * @typedef {import("../chart/bands.js").Band} Band
 * @typedef {import("../chart/bands.js").Box} Box
 * @typedef {{band: Band, box: Box}} Choice
 */

/** A range in which a box can be seen: the present one, if it will do. @param {Box} box @param {Axis} axis */
function rangeShowing(box, axis) {
    const length = box.to - box.from;
    if (length > 0 && length < NARROWEST_CHOSEN * axis.grain)
        return rangeText(scaled(box, ROOM_AROUND));
    if (box.to > axis.from && box.from < axis.to) return state.range;
    const middle = (box.from + box.to - axis.from - axis.to) / 2;
    return rangeText(moved(axis, middle / (axis.to - axis.from)));
}

/** @param {Box} box */
function describe(box) {
    const { tip, occasion, func, wakeup } = box;
    return [
        make("strong", { class: "name", title: tip.title }, tip.title),
        facts(tip.facts),
        button("link", () => update({ range: rangeText(box) }), "Zoom"),
        occasion && button("link", () => showEvent(occasion), "Show event"),
        wakeup !== undefined &&
            button(
                "link",
                () => showEvent(occasionAt(tables.wakeups, wakeup, "wakeup")),
                "Show waker",
            ),
        func !== undefined && button("link", () => showSource(func), "Show source"),
    ];
}

function hint() {
    const drawn =
        runningTable() !== samples ? currentWeight().title : samples.rows > 0 ? "samples" : "turns";
    const waits = tables.waits.rows > 0 ? "; a wait shows its own stack, faded" : "";
    return (
        `${recording.hasTime ? "Time" : "The file"} runs to the right, through each thread's ${drawn}${waits}. ` +
        "Ctrl+wheel or double-click to zoom, drag to move."
    );
}

class FlameChart {
    constructor() {
        this.ruler = make("canvas", "ruler");
        this.canvas = make("canvas", {
            class: "chart",
            role: "img",
            "aria-label": "Stacks over time",
        });
        this.scroller = new Scroller("Flame chart", () => this.render());
        this.scroller.stage.append(this.canvas);
        this.footer = make("div", { class: "chosen-box", role: "status" });
        const keys = [...(tables.spans.rows > 0 ? [key("span", "span")] : []), colorKeys()];
        this.frame = new Frame(
            [make("div", "column", this.ruler, this.scroller.element, this.footer)],
            {
                controls: [make("span", "keys", ...keys), profilerButton()],
            },
        );
        this.element = this.frame.element;
        /** @type {Choice | undefined} */
        this.chosen = undefined;
        /** The range that was last chosen elsewhere decides the order of threads and what the search
         * looks through, so that neither changes as the chart itself moves the range. */
        this.ranges = { given: "", own: "" };
        this.order = memo(
            () => [threadBands(), this.ranges.given],
            () => busiestFirst(parseRange(this.ranges.given)),
        );
        this.layout = memo(
            () => [selection(), this.order(), state.search, this.scroller.width],
            () => layOut(new Axis(selection(), this.scroller.width), this.order()),
        );
        this.found = memo(
            () => [this.order(), state.search],
            () => this.findMatches(),
        );
        this.describeChosen = memo(
            () => [this.chosen],
            () => {
                fill(this.footer, ...(this.chosen ? describe(this.chosen.box) : []));
                this.footer.ariaLabel = `Box in row ${(this.chosen?.box.depth ?? 0) + 1}`;
            },
        );
        this.revealThread = memo(
            () => [state.row],
            () => {
                const first = this.layout().placed.find(
                    ({ band }) => `t${band.thread}` === state.row,
                );
                if (first) this.scroller.top = first.top - TITLE_HEIGHT;
            },
        );
        this.revealMatch = memo(
            () => [state.search],
            () => {
                for (const { band, bars, top } of state.search ? this.layout().placed : []) {
                    const bar = bars.find((each) => band.color(each) === "found");
                    if (bar) return this.revealRow(top, bar.depth);
                }
            },
        );
        this.listen();
    }

    listen() {
        const { canvas, scroller } = this;
        addTooltip(canvas, (event) => this.choiceAt(event)?.box.tip);
        canvas.addEventListener("dblclick", (event) => this.zoomTo(this.choiceAt(event)));
        onWheel(canvas, selection, (range) => adjust(this.moveTo(rangeText(range))));
        onDrag(canvas, (start, event) => {
            const range = parseRange(state.range);
            return {
                move: (x) =>
                    preview(this.moveTo(rangeText(moved(range, (start - x) / scroller.width)))),
                end: () => update({}),
                click: () => {
                    this.chosen = this.choiceAt(event);
                    this.render();
                },
            };
        });
        onKeys(scroller.element, {
            ArrowLeft: () => this.moveSideways(-1),
            ArrowRight: () => this.moveSideways(1),
            ArrowUp: () => this.moveVertically(-1),
            ArrowDown: () => this.moveVertically(1),
            Enter: () => this.zoomTo(this.chosen),
            Backspace: () => update(this.moveTo(rangeText(scaled(selection(), 2)))),
        });
    }

    /** @param {MouseEvent} event @returns {Choice | undefined} */
    choiceAt(event) {
        const { axis, placed } = this.layout();
        const point = pointIn(event, this.canvas);
        const y = point.y + this.scroller.top;
        const here = placed.find(({ top, bottom }) => top <= y && y < bottom);
        if (!here) return undefined;
        // What was drawn last lies on top.
        const bar = barAt(
            [...here.bars].reverse(),
            axis,
            point.x,
            Math.floor((y - here.top) / ROW_HEIGHT),
        );
        return bar && { band: here.band, box: here.boxOf(bar, axis.timeAt(point.x)) };
    }

    /** The change of state for a range that the chart chooses. @param {string} range */
    moveTo(range) {
        this.ranges.own = range;
        return { range };
    }

    /** @param {Choice | undefined} choice */
    zoomTo(choice) {
        if (choice) update(this.moveTo(rangeText(choice.box)));
    }

    /** @param {number} top of a band @param {number} depth */
    revealRow(top, depth) {
        const y = top + depth * ROW_HEIGHT;
        this.scroller.reveal(depth === 0 ? y - TITLE_HEIGHT : y, y + ROW_HEIGHT);
    }

    /** @param {Band} band @param {Box | undefined} box */
    choose(band, box) {
        if (!box) return;
        this.chosen = { band, box };
        adjust(this.moveTo(rangeShowing(box, this.layout().axis)));
        this.render();
        this.revealRow(
            this.layout().placed.find((placed) => placed.band === band)?.top ?? 0,
            box.depth,
        );
    }

    /** @param {number} step */
    moveSideways(step) {
        if (!this.chosen) return this.moveVertically(1);
        this.choose(this.chosen.band, this.chosen.band.beside(this.chosen.box, step));
    }

    /** Within the chosen box's time if it can, and else to the next band. @param {number} step */
    moveVertically(step) {
        const { axis, placed } = this.layout();
        const { band, box } = this.chosen ?? {};
        const time = Math.max(box?.from ?? 0, axis.from);
        const next = box && box.depth + step >= 0 && band?.boxAt(time, box.depth + step);
        if (band && next && next.from <= Math.max(box.to - 1, box.from))
            return this.choose(band, next);
        const other = placed[band ? placed.findIndex((each) => each.band === band) + step : 0];
        if (other)
            this.choose(other.band, other.band.boxAt(time, 0) ?? other.band.boxAt(axis.from, 0));
    }

    findMatches() {
        /** @type {{band: Band, box: () => Box}[]} */
        const found = [];
        for (const band of state.search ? this.order().flat() : [])
            for (const box of band.matches(
                parseRange(this.ranges.given),
                MOST_MATCHES - found.length,
            ))
                found.push({ band, box });
        return found;
    }

    /** @returns {import("../data/search.js").Matches} */
    matches() {
        const found = this.found();
        const show = (/** @type {number} */ index) =>
            this.choose(found[index].band, found[index].box());
        return { count: found.length, isCut: found.length === MOST_MATCHES, show };
    }

    render() {
        const { scroller } = this;
        if (state.range !== this.ranges.own) this.ranges = { given: state.range, own: state.range };
        const { axis, placed, threads, bottom, isCut } = this.layout();
        const here = placed.find(({ band }) => band === this.chosen?.band);
        if (!here) this.chosen = undefined;
        this.describeChosen();
        const drawn = {
            noun: "samples or waits",
            tables: [runningTable()],
            types: ["sample", "context_switch"],
        };
        this.frame.explain(
            `${isCut ? `The busiest ${MOST_THREADS} threads` : counted(threads, "thread")} over ${formatLength(axis.to - axis.from)}`,
            hint(),
            threads === 0 && whyNone(drawn),
        );
        scroller.setContentHeight(bottom + ROW_HEIGHT);
        this.revealThread();
        this.revealMatch();
        axis.paintRuler(this.ruler);
        const sight = { top: scroller.top, height: scroller.height };
        const pen = beginPainting(this.canvas, scroller.width, sight.height);
        axis.paintGrid(pen, 0, sight.height);
        for (const band of placed) paintBand(pen, band, axis, sight);
        if (here && this.chosen) {
            const { box } = this.chosen;
            const y = here.top + box.depth * ROW_HEIGHT - sight.top;
            if (box.to >= axis.from) outlineBox(pen, { ...axis.place(box), y, height: ROW_HEIGHT });
        }
    }
}

/** @returns {import("../parts/frame.js").View} */
export function flameChartView() {
    return new FlameChart();
}
