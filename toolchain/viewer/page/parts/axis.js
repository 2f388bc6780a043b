// The time axis: its ruler, and the gestures that zoom and move it.
import { moved, scaled } from "../data/range.js";
import { formatMoment } from "./time.js";
import { beginPainting, color, pointIn, setFontSize } from "./paint.js";

const RULER_HEIGHT = 22;
const TICK_SPACING = 110;
const ZOOM_PER_PIXEL = 1.004;
const LARGEST_WHEEL_STEP = 100;
const LEAST_DRAG = 4;

/** @typedef {import("../data/range.js").Range} Range */

export class Axis {
    /** @param {Range} range @param {number} width */
    constructor({ from, to }, width) {
        this.from = from;
        this.to = to;
        this.width = Math.max(width, 1);
        /** The time that one pixel covers. */
        this.grain = (to - from) / this.width;
    }

    /** @param {number} time */
    xOf(time) {
        return (time - this.from) / this.grain;
    }

    /** @param {number} x */
    timeAt(x) {
        return this.from + x * this.grain;
    }

    /** The part of an interval that is in sight, at least a pixel wide. @param {Range} range */
    place({ from, to }) {
        const x = Math.max(this.xOf(from), 0);
        return { x, width: Math.max(Math.min(this.xOf(to), this.width) - x, 1) };
    }

    /** Round times, far enough apart to label. */
    ticks() {
        const least = Math.max(TICK_SPACING * this.grain, 1);
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
        const first = Math.ceil(this.from / step);
        const length = Math.ceil(this.to / step) - first;
        return { step, times: Array.from({ length }, (_, i) => (first + i) * step) };
    }

    /** @param {CanvasRenderingContext2D} pen @param {number} top @param {number} height */
    paintGrid(pen, top, height) {
        pen.fillStyle = color("rule");
        for (const time of this.ticks().times)
            pen.fillRect(Math.round(this.xOf(time)), top, 1, height);
    }

    /** @param {HTMLCanvasElement} canvas */
    paintRuler(canvas) {
        const pen = beginPainting(canvas, this.width, RULER_HEIGHT);
        const { step, times } = this.ticks();
        this.paintGrid(pen, 4, RULER_HEIGHT);
        setFontSize(pen, 11);
        pen.fillStyle = color("muted");
        for (const time of times) {
            const label = formatMoment(time, step, this.to);
            const x = this.xOf(time) + 5;
            if (x + pen.measureText(label).width < this.width)
                pen.fillText(label, x, RULER_HEIGHT / 2);
        }
        return pen;
    }
}

/**
 * Ctrl with the wheel (which a pinch also sends) zooms, and a sideways wheel moves.
 * @param {HTMLElement} element as wide as the axis
 * @param {() => Range} shown
 * @param {(range: Range) => void} change
 */
export function onWheel(element, shown, change) {
    const listener = (/** @type {WheelEvent} */ event) => {
        const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
        if (event.ctrlKey || event.metaKey) {
            const step = Math.min(Math.max(event.deltaY, -LARGEST_WHEEL_STEP), LARGEST_WHEEL_STEP);
            const pivot = pointIn(event, element).x / element.clientWidth;
            change(scaled(shown(), ZOOM_PER_PIXEL ** step, pivot));
        } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
            change(moved(shown(), sideways / element.clientWidth));
        } else {
            return;
        }
        event.preventDefault();
    };
    element.addEventListener("wheel", listener, { passive: false });
}

/**
 * @typedef {object} Drag
 * @property {(x: number) => void} move
 * @property {() => void} end
 * @property {() => void} click in place of the others, if the mouse hardly moved
 *
 * @param {HTMLElement} element
 * @param {(x: number, event: MouseEvent) => Drag} begin
 */
export function onDrag(element, begin) {
    element.addEventListener("pointerdown", (down) => {
        if (down.button !== 0) return;
        const drag = begin(pointIn(down, element).x, down);
        const listening = new AbortController();
        let hasMoved = false;
        const move = (/** @type {PointerEvent} */ event) => {
            hasMoved ||= Math.abs(event.clientX - down.clientX) >= LEAST_DRAG;
            if (hasMoved) drag.move(pointIn(event, element).x);
        };
        const end = (/** @type {PointerEvent} */ event) => {
            listening.abort();
            if (hasMoved) drag.end();
            else if (event.type === "pointerup") drag.click();
        };
        element.setPointerCapture(down.pointerId);
        element.addEventListener("pointermove", move, listening);
        element.addEventListener("pointerup", end, listening);
        element.addEventListener("pointercancel", end, listening);
    });
}
