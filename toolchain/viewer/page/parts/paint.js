// Drawing on a canvas, in the theme's colors.
import { memo } from "../data/memo.js";
import { functions, PROFILER } from "../data/recording.js";
import { foundFunctions } from "../data/search.js";
import { state } from "../data/state.js";

export const ROW_HEIGHT = 20;
const LABEL_INSET = 5;
const NARROWEST_LABELED = 26;
const SHADES = 4;
/** However little a match weighs, it is drawn this wide. */
export const NARROWEST_MATCH = 3;

export const theme = () => document.documentElement.dataset.theme;

const palette = memo(
    () => [theme()],
    () => /** @type {Record<string, string>} */ ({}),
);

/** @param {string} name of a CSS variable */
export function color(name) {
    return (palette()[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`));
}

/** Shades only tell neighbors apart. @param {import("../data/recording.js").Func} func */
function usualColor({ name, isKernel, isResolved }) {
    if (!isResolved && !isKernel) return "plain";
    let hash = 0;
    for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
    return `${isKernel ? "kernel" : "user"}-${hash % SHADES}`;
}

/** @type {string[]} */
const usualColors = [];
usualColors[PROFILER] = "profiler";

/** The name of a function's color. @param {number} index */
export function colorOfFunction(index) {
    if (state.search) return foundFunctions()[index] ? "found" : "faded";
    return (usualColors[index] ??= usualColor(functions[index]));
}

/**
 * Sizes and clears a canvas, which is then drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function beginPainting(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    setFontSize(pen, 12);
    return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {number} size */
export function setFontSize(pen, size) {
    pen.font = `${size}px ${color("sans")}`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room
 */
function shortened(pen, text, room) {
    let length = Math.min(text.length, Math.floor(room / 2));
    for (let shown = text.slice(0, length); length > 1; shown = `${text.slice(0, length)}…`) {
        const width = pen.measureText(shown).width;
        if (width <= room) return shown;
        length = Math.min(length - 1, Math.floor((length * room) / width));
    }
    return "";
}

/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle */

/**
 * A box on whole pixels, with a gap after it if it has room for one.
 * @param {CanvasRenderingContext2D} pen
 * @param {Rectangle} rectangle
 * @param {string} fill the name of a color
 */
export function fillBox(pen, { x, y, width, height }, fill) {
    const left = Math.round(x);
    const pixels = Math.max(Math.round(x + width) - left, 1);
    pen.fillStyle = color(fill);
    if (width < NARROWEST_LABELED) {
        pen.fillRect(left, y, pixels > 3 ? pixels - 1 : pixels, height - 1);
        return;
    }
    pen.beginPath();
    pen.roundRect(left, y, pixels - 1, height - 1, 2);
    pen.fill();
}

/**
 * As much of a box's label as fits.
 * @param {CanvasRenderingContext2D} pen
 * @param {Rectangle} rectangle
 * @param {string} fill the box's
 * @param {string} label
 */
export function labelBox(pen, { x, y, width, height }, fill, label) {
    if (width < NARROWEST_LABELED) return;
    pen.fillStyle = color({ faded: "muted", found: "on-found" }[fill] ?? "on-box");
    pen.fillText(shortened(pen, label, width - 2 * LABEL_INSET), x + LABEL_INSET, y + height / 2);
}

/** @type {typeof labelBox} */
export const paintBox = (pen, rectangle, fill, label) => {
    fillBox(pen, rectangle, fill);
    labelBox(pen, rectangle, fill, label);
};

/** @param {CanvasRenderingContext2D} pen @param {Rectangle} rectangle */
export function outlineBox(pen, { x, y, width, height }) {
    pen.strokeStyle = color("text");
    pen.lineWidth = 1.5;
    pen.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0.5), height - 2.5);
}

/** Where the mouse is in an element. @param {MouseEvent} event @param {Element} element */
export function pointIn(event, element) {
    const { left, top } = element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
}
