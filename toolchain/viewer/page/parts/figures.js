// How a function and its weight look, in every view.
import { amountsOf, functions, recording } from "../data/recording.js";
import { currentWeight } from "../data/selection.js";
import { state, update } from "../data/state.js";
import { sums, foundSums } from "../data/sums.js";
import { button, key, make, swatch } from "./dom.js";
import {
    formatAmount,
    formatCount,
    formatSamplingError,
    formatShare,
    formatWeight,
} from "./format.js";
import { amountColumn } from "./grid.js";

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

/** An amount of the current weight, its share, and for samples the error. @param {number} amount */
export function weighed(amount) {
    const { whole } = sums();
    const weight = currentWeight();
    const isSampled = weight === recording.weights[0] && amount > 0 && amount < whole;
    return make(
        "span",
        "weighed",
        make("b", {}, formatShare(amount, whole)),
        isSampled && make("span", "faint", formatSamplingError(amount, whole)),
        make("span", { title: formatCount(amount) }, formatWeight(amount, weight)),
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
        { ...amountColumn(title, currentWeight().unit, amountOf), help },
        { title: `${title} %`, width: "92px", cell, isNumber: true, help, value: amountOf },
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
                { class: "amount", title: formatCount(amount) },
                formatAmount(amount, currentWeight().unit),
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
    const found =
        state.search && `${formatShare(foundSums().whole, whole)} in what the search finds`;
    return make(
        "span",
        "summary",
        make("b", { title: formatCount(whole) }, formatWeight(whole, currentWeight())),
        stackless > 0 && make("span", "faint", `${formatShare(stackless, whole)} with no stack`),
        found && key("found", found),
    );
}

/** Why a view of the current weight is empty, or "" if it is not. */
export function whyNothingWeighs() {
    const weight = currentWeight();
    if (sums().whole > 0) return "";
    return amountsOf(weight).rows > 0
        ? `The selection has no ${weight.title}.`
        : `This recording has no ${weight.title}.`;
}

export function colorKeys() {
    return make("span", "keys", key("user-0", "user"), key("kernel-0", "kernel"));
}
