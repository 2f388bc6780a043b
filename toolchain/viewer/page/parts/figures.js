// How a function and its weight look, in every view.
import { hasProfilerFrames } from "../data/folding.js";
import { functions, recording } from "../data/recording.js";
import { chosenWeight, currentWeight } from "../data/selection.js";
import { state, update } from "../data/state.js";
import { foundSums, samplesWeighed, sums } from "../data/sums.js";
import { button, key, make, rounded, swatch } from "./dom.js";
import {
    counted,
    formatAmount,
    formatCount,
    formatSamplingError,
    formatShare,
    formatWeight,
} from "./format.js";
import { formatLength, formatMoment } from "./time.js";
import { amountColumn, widthFor } from "./grid.js";

/** @param {{name: string, isKernel: boolean, isResolved?: boolean}} func */
export function functionLabel({ name, isKernel, isResolved = true }) {
    const color = isKernel ? "kernel" : isResolved ? "user" : "plain";
    return make("span", { class: "name", title: name }, swatch(color), name);
}

/** @param {number} index */
export function functionOrigin(index) {
    const { object, isKernel } = functions[index];
    return object || (isKernel ? "[kernel]" : "");
}

/** @param {number} amount of the current weight */
const exactly = (amount) => formatCount(amount / 10 ** currentWeight().decimals);

/** Wide enough for a column of the current weight. */
export function weightWidth() {
    const { unit, decimals } = currentWeight();
    return widthFor(formatAmount(sums().whole, unit, decimals));
}

/** An amount of the current weight, its share, and for samples the error. @param {number} amount */
export function weighed(amount) {
    const { whole } = sums();
    const weight = currentWeight();
    const isSampled = weight.isSampled && amount > 0 && amount < whole;
    return make(
        "span",
        "weighed",
        make("b", {}, formatShare(amount, whole)),
        isSampled && make("span", "faint", formatSamplingError(amount / whole, samplesWeighed())),
        make("span", { title: exactly(amount) }, formatWeight(amount, weight)),
    );
}

/** A figure over a bar of its share. @param {number} part @param {number} whole */
export function shareBar(part, whole) {
    const style = `--share: ${whole > 0 ? (100 * part) / whole : 0}%`;
    return make("span", { class: "share", style }, part > 0 && formatShare(part, whole));
}

/**
 * Two columns: an amount of the current weight, and its share.
 * @template Row
 * @param {"Self" | "Total"} title
 * @param {(row: Row) => number} amountOf
 * @returns {import("./grid.js").Column<Row>[]}
 */
export function weightColumns(title, amountOf) {
    const help = title === "Self" ? "In the function itself" : "In it and in all that it calls";
    const cell = (/** @type {Row} */ row) => shareBar(amountOf(row), sums().whole);
    return [
        {
            ...amountColumn(title, currentWeight(), amountOf, weightWidth()),
            help,
            spare: title === "Self" ? 1 : 2,
        },
        { title: `${title} %`, width: "84px", cell, isNumber: true, help, value: amountOf },
    ];
}

/**
 * Functions with their amounts, the heaviest first, each a link to itself.
 * @param {string} title
 * @param {[func: number, amount: number][]} entries
 */
export function functionList(title, entries, most = 50) {
    if (entries.length === 0) return null;
    const { whole } = sums();
    const shown = entries.sort((a, b) => b[1] - a[1]).slice(0, most);
    const items = shown.map(([func, amount]) =>
        button(
            "entry",
            () => update({ func: String(func) }),
            functionLabel(functions[func]),
            make(
                "span",
                { class: "amount", title: exactly(amount) },
                formatAmount(amount, currentWeight().unit, currentWeight().decimals),
            ),
            shareBar(amount, whole),
        ),
    );
    const rest = entries.length - shown.length;
    return make(
        "section",
        { "aria-label": title },
        make("h3", {}, title),
        ...items,
        rest > 0 && make("p", "faint", `and ${formatCount(rest)} more`),
    );
}

/** What is being weighed, and how much of it the search finds. */
export function weightSummary() {
    const [{ whole }, stackless] = [sums(), sums().self(0)];
    const isEstimate = currentWeight() !== chosenWeight();
    const found =
        state.search && `${formatShare(foundSums().whole, whole)} in what the search finds`;
    return make(
        "span",
        "summary",
        make("b", { title: exactly(whole) }, formatWeight(whole, currentWeight())),
        isEstimate &&
            make(
                "span",
                {
                    class: "badge warns",
                    title: "A trace counts over the whole run and all CPUs, so a part of it is judged by its samples",
                },
                `estimated from ${counted(samplesWeighed(), "sample")}`,
            ),
        stackless > 0 && make("span", "faint", `${formatShare(stackless, whole)} with no stack`),
        found && key("found", found),
    );
}

export function colorKeys() {
    return make("span", "keys", key("user-0", "user"), key("kernel-0", "kernel"));
}

/** The exact times that a tooltip's rounded ones stand for. @param {{from: number, to: number}} range @param {string} lasts @returns {[string, HTMLElement][]} */
export function timeFacts({ from, to }, lasts = "For") {
    const exact = (/** @type {number} */ time) =>
        formatCount(time) + (recording.hasTime ? " ns" : "");
    const start = rounded(formatMoment(from, (to - from) / 100), exact(from));
    if (to === from) return [["At", start]];
    return [
        ["From", start],
        [lasts, rounded(formatLength(to - from), exact(to - from))],
    ];
}

/** Folds and unfolds the profiler's own frames, if there are any. */
export function profilerButton() {
    const title = "Show the profiler's own functions in place of the box [profiler]";
    const toggle = () => update({ profiler: state.profiler ? "" : "shown", focus: "" });
    const element = button(
        { class: "toggle", title, "data-state": "profiler" },
        toggle,
        "Unfold profiler",
    );
    element.hidden = !hasProfilerFrames;
    return element;
}
