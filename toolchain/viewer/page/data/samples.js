// How much time each event stands for, where it is drawn against time.
import { once } from "./memo.js";
import { amountsOf, recording, tables } from "./recording.js";

/** Samples are jittered, so a gap of up to this many periods is still a thread at work. */
const LONGEST_GAP = 2;

export const samples = amountsOf(recording.weights[0]);

/** From each sample to the next of its thread or CPU. @param {string} column @param {number} count */
function measureGaps(column, count) {
    const [time, owner] = [samples.numbers("time"), samples.indexes(column)];
    const next = new Float64Array(count).fill(Infinity);
    const gaps = new Float64Array(samples.rows);
    for (let row = samples.rows - 1; row >= 0; row--) {
        gaps[row] = next[owner[row]] - time[row];
        next[owner[row]] = time[row];
    }
    return gaps;
}

/** For a file that does not give its rate: the median gap. @param {Float64Array} gaps */
function guessPeriod(gaps) {
    const amount = samples.numbers("amount");
    const known = gaps.map((gap, row) => gap / amount[row]).filter((gap) => gap && gap < Infinity);
    return known.sort()[known.length >> 1] ?? Math.max(recording.duration, 1);
}

export const sampleLengths = once(() => {
    const amount = samples.numbers("amount");
    if (!recording.hasTime) return amount;
    // Only where threads are seen to take turns is it sure that two cannot share a CPU number.
    const lengths =
        tables.runs.rows > 0
            ? measureGaps("cpu", recording.cpuCount)
            : measureGaps("thread", recording.threads.length);
    const period = recording.samplePeriod || guessPeriod(lengths);
    for (let row = 0; row < lengths.length; row++)
        if (lengths[row] > LONGEST_GAP * period * amount[row]) lengths[row] = period * amount[row];
    return lengths;
});

/** Null where the weight's events take no time. @param {import("./recording.js").Weight} weight */
export function lengthsOf(weight) {
    if (weight === recording.weights[0]) return sampleLengths();
    return weight.unit === "ns" ? amountsOf(weight).numbers("amount") : null;
}
