// Places and lengths on the time axis, which counts samples in a file without times.
import { recording } from "../data/recording.js";
import { counted, formatAmount, formatCount, scale, TIME_UNITS } from "./format.js";

/** A length of the time axis. @param {number} length */
export function formatLength(length) {
    return recording.hasTime ? formatAmount(length, "ns") : counted(Math.round(length), "sample");
}

/**
 * A place on the time axis, with as many digits as tell it from one that is `step` away.
 * @param {number} time
 * @param {number} step
 * @param {number} largest picks the unit
 */
export function formatMoment(time, step = 1, largest = time) {
    if (!recording.hasTime) return formatCount(Math.round(time));
    const { size, unit } = scale(largest, 1000, TIME_UNITS);
    const decimals = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
    return `${(time / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

/** A place on the time axis, in full. @param {number} time */
export function formatInstant(time) {
    return formatMoment(time, 1, recording.until);
}
