// Ranges of time, which hold their start and not their end.
import { recording } from "./recording.js";

/** @typedef {{from: number, to: number}} Range */

const SHORTEST = 4;

/** @type {Range} */
export const WHOLE = { from: recording.from, to: recording.until };

/** @param {string} text */
export function parseRange(text) {
    const [, from, to] = (/^(\d{1,18})-(\d{1,18})$/.exec(text) ?? []).map(Number);
    return from < to && to > WHOLE.from ? { from: Math.max(from, WHOLE.from), to } : WHOLE;
}

/** As the state holds it: moved inside the recording, and "" for all of it. @param {Range} range */
export function rangeText({ from, to }) {
    const length = Math.max(Math.round(to - from), SHORTEST);
    if (length >= WHOLE.to - WHOLE.from) return "";
    const start = Math.min(Math.max(Math.round(from), WHOLE.from), WHOLE.to - length);
    return `${start}-${start + length}`;
}

/**
 * @param {Range} range
 * @param {number} factor below 1 narrows it
 * @param {number} pivot the place that stays still, from 0 to 1
 */
export function scaled({ from, to }, factor, pivot = 0.5) {
    const growth = (to - from) * (factor - 1);
    return { from: from - growth * pivot, to: to + growth * (1 - pivot) };
}

/**
 * @param {Range} range
 * @param {number} share of its own length
 */
export function moved({ from, to }, share) {
    return { from: from + (to - from) * share, to: to + (to - from) * share };
}
