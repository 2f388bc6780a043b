// Numbers as people read them.
import { recording } from "../data/recording.js";

const DEVIATIONS_AT_95_PERCENT = 1.96;
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const grouped = new Intl.NumberFormat("en-US");

/** @param {number | bigint} count */
export function formatCount(count) {
    return grouped.format(count);
}

/** "1 call", "2 calls". @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 */
function scale(value, base, units) {
    let power = 0;
    while (power < units.length - 1 && Math.abs(value) >= base ** (power + 1)) power++;
    return { size: base ** power, unit: units[power] };
}

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 */
function toThreeDigits(value, base, units) {
    const { size, unit } = scale(value, base, units);
    const number = value / size;
    const decimals = size === 1 || Math.abs(number) >= 100 ? 0 : Math.abs(number) >= 10 ? 1 : 2;
    return `${number.toFixed(decimals)} ${unit}`;
}

/**
 * @param {number} amount
 * @param {import("../data/recording.js").Unit} unit
 */
export function formatAmount(amount, unit) {
    if (unit === "count") return formatCount(amount);
    return unit === "ns"
        ? toThreeDigits(amount, 1000, TIME_UNITS)
        : toThreeDigits(amount, 1024, BYTE_UNITS);
}

/**
 * "1,204 samples", "3.10 ms of syscall time", "12.0 KiB still live".
 * @param {number} amount
 * @param {import("../data/recording.js").Weight} weight
 */
export function formatWeight(amount, { unit, title }) {
    if (unit === "count") return counted(amount, title.replace(/s$/, ""));
    const noun = unit === "ns" ? `of ${title}` : title.replace("bytes ", "");
    return `${formatAmount(amount, unit)} ${noun}`;
}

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

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
    const percent = whole > 0 ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** Half of Wilson's 95% interval, as in the reports. @param {number} part @param {number} whole */
export function formatSamplingError(part, whole) {
    const z = DEVIATIONS_AT_95_PERCENT;
    const share = part / whole;
    const spread = Math.sqrt((share * (1 - share)) / whole + (z * z) / (4 * whole * whole));
    return `±${((100 * z * spread) / (1 + (z * z) / whole)).toFixed(1)}`;
}

/** @param {bigint} address */
export function formatAddress(address) {
    return `0x${address.toString(16)}`;
}

/** @param {string} path */
export function fileName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}
