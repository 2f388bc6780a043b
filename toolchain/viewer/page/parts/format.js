// Numbers as people read them, and as the terminal shows them. It needs no page.

const DEVIATIONS_AT_95_PERCENT = 1.96;
export const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 });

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
export function scale(value, base, units) {
    let power = 0;
    while (power < units.length - 1 && Math.abs(value) >= base ** (power + 1)) power++;
    return { size: base ** power, unit: units[power] };
}

/** Rounds a half to even, as C's printf does. @param {number} value @param {number} decimals */
function toFixed(value, decimals) {
    const steps = value * 10 ** decimals;
    const isHalf = Number.isInteger(value * 8) && Math.abs(steps % 2) === 0.5;
    return (isHalf ? Math.trunc(steps) / 10 ** decimals : value).toFixed(decimals);
}

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 */
function toThreeDigits(value, base, units) {
    const { size, unit } = scale(Math.abs(value) * (base / (base - 0.5)), base, units);
    const number = value / size;
    const decimals =
        size === 1 || Math.abs(number) >= 99.95 ? 0 : Math.abs(number) >= 9.995 ? 1 : 2;
    return `${toFixed(number, decimals)} ${unit}`;
}

/**
 * @param {number} amount in steps of the last decimal
 * @param {import("../data/recording.js").Unit} unit
 */
export function formatAmount(amount, unit, decimals = 0) {
    const value = amount / 10 ** decimals;
    if (unit === "ns") return toThreeDigits(value, 1000, TIME_UNITS);
    return unit === "bytes" ? toThreeDigits(value, 1024, BYTE_UNITS) : formatCount(value);
}

/** The same in full: "1,234,567 ns". @param {number} amount @param {import("../data/recording.js").Unit} unit */
export function formatExactly(amount, unit, decimals = 0) {
    return (
        formatCount(amount / 10 ** decimals) + (unit === "ns" || unit === "bytes" ? ` ${unit}` : "")
    );
}

/**
 * "1,204 samples", "3.10 ms of syscall time", "12.0 KiB still live".
 * @param {number} amount
 * @param {import("../data/recording.js").Weight} weight
 */
export function formatWeight(amount, { unit, decimals, title }) {
    const figure = formatAmount(amount, unit, decimals);
    if (unit === "ns") return `${figure} of ${title}`;
    if (unit === "bytes") return `${figure} ${title.replace(/^bytes ?/, "")}`.trim();
    return `${figure} ${figure === "1" ? title.replace(/s$/, "") : title}`;
}

/** By nearest rank. @param {Float64Array} sorted @param {number} share */
export function percentile(sorted, share) {
    return sorted.at(Math.ceil((Math.round(100 * share) * sorted.length) / 100) - 1);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
    const percent = whole > 0 ? 100 * (part / whole) : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${toFixed(percent, 1)}%`;
}

/** Half of Wilson's 95% interval, as in the reports. @param {number} share @param {number} samples */
export function formatSamplingError(share, samples) {
    const z = DEVIATIONS_AT_95_PERCENT;
    const spread = Math.sqrt((share * (1 - share)) / samples + (z * z) / (4 * samples * samples));
    return `±${((100 * z * spread) / (1 + (z * z) / samples)).toFixed(1)}`;
}

/** @param {bigint} address */
export function formatAddress(address) {
    return `0x${address.toString(16)}`;
}

/** @param {string} path */
export function fileName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}
